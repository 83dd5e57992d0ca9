#include "core/results.hpp"

#include <openmm/serialization/XmlSerializer.h>

#include <cmath>
#include <ranges>
#include <sstream>

#include "common/base/compress.hpp"
#include "common/os/disk.hpp"
#include "core/frames.hpp"
#include "core/openmm_state.hpp"

namespace foldpost::core {
namespace {

/// Room for a float's precision, and for a time that was summed a step at a time.
constexpr double kTimeTolerance = 1e-5;
/// An integrator's variables are text, and take more room once they are no longer zero.
constexpr std::int64_t kVariablesGrowth = 4;

void check_time(std::string_view what, double time, std::int64_t step, const State& start,
                const RunFacts& run) {
  if (!run.step_size) {
    const bool advanced = time >= start.time * (1 - kTimeTolerance) && std::isfinite(time);
    if (!advanced) throw BadInput("{} is at {} ps, before the unit's start", what, time);
    return;
  }
  const double due = start.time + (static_cast<double>(step - start.step) * *run.step_size);
  const bool on_time = std::abs(time - due) <= kTimeTolerance * due;
  if (!on_time) throw BadInput("{} is at {} ps, but step {} is at {} ps", what, time, step, due);
}

void check_frames(const CheckJob& job, const State& start) {
  const std::int64_t due = job.unit.frames_in(job.steps);
  const fs::path& path = job.result.at(file_name::kFrames);
  const auto headers = read_frame_headers(path, due);
  if (std::ssize(headers) != due) {
    throw BadInput("there are {} frames, not {}", headers.size(), due);
  }
  std::int64_t step = job.unit.first_step - (job.unit.first_step % job.unit.frame_steps);
  for (const FrameHeader& header : headers) {
    step += job.unit.frame_steps;
    if (header.atoms != job.run.frame_atoms) {
      throw BadInput("a frame has {} atoms, not {}", header.atoms, job.run.frame_atoms);
    }
    if (header.step != (step & 0xFFFF'FFFF)) {
      throw BadInput("the frame for step {} says step {}", step, header.step);
    }
    check_time("a frame", header.time, step, start, job.run);
  }
  if (due > 0) check_frames_unpack(path);
}

State read_starting_state(const fs::path& path) {
  try {
    return read_state(path);
  } catch (const BadInput& damage) {
    throw Error("the server's own starting state is damaged: {}", damage.what());
  }
}

}  // namespace

Done check_result(const CheckJob& job) {
  const State start = read_starting_state(job.start_state);
  const State end = read_state(job.result.at(file_name::kState));
  check_time("the state", end.time, end.step, start, job.run);
  if (!std::ranges::equal(std::views::keys(start.parameters), std::views::keys(end.parameters))) {
    throw BadInput("the state's parameters are not the system's");
  }
  if (start.integrator.empty() != end.integrator.empty()) {
    throw BadInput("the state's integrator variables are not the integrator's");
  }
  if (!end.integrator.empty()) decompress(end.integrator, kVariablesGrowth * job.run.state_bytes);
  to_openmm(end);
  check_frames(job, start);
  return {};
}

Done export_state(const ExportJob& job) {
  const OpenMM::State state = to_openmm(read_state(job.state));
  std::ostringstream xml;
  OpenMM::XmlSerializer::serialize(&state, "State", xml);
  os::real_disk().replace(job.xml, xml.view());
  return {};
}

}  // namespace foldpost::core
