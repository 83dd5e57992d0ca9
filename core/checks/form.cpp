#include <ranges>

#include "common/base/compress.hpp"
#include "core/checks/evidence.hpp"
#include "core/engine/openmm_state.hpp"

namespace foldpost::core {
namespace {

/// Room for a float's precision, and for a time that was summed a step at a time.
constexpr double kTimeTolerance = 1e-5;
/// An integrator's variables are text, and take more room once they are no longer zero.
constexpr std::int64_t kVariablesGrowth = 4;

}  // namespace

void check_time(const Evidence& result, std::string_view what, double time, std::int64_t step) {
  const State& start = result.start;
  const std::optional<double>& step_size = result.job.run.step_size;
  if (!step_size) {
    const bool advanced = time >= start.time * (1 - kTimeTolerance) && std::isfinite(time);
    if (!advanced) throw BadInput("{} is at {} ps, before the unit's start", what, time);
    return;
  }
  const double due = start.time + (static_cast<double>(step - start.step) * *step_size);
  const bool on_time = std::abs(time - due) <= kTimeTolerance * due;
  if (!on_time) throw BadInput("{} is at {} ps, but step {} is at {} ps", what, time, step, due);
}

void check_form(const Evidence& result) {
  const auto& [job, system, facts, frame_atoms, start, end] = result;
  if (end.atoms() != system.getNumParticles())
    throw BadInput("the state's atoms are not the system's");
  check_time(result, "the state", end.time, end.step);
  if (!std::ranges::equal(std::views::keys(start.parameters), std::views::keys(end.parameters))) {
    throw BadInput("the state's parameters are not the system's");
  }
  if (start.integrator.empty() != end.integrator.empty()) {
    throw BadInput("the state's integrator variables are not the integrator's");
  }
  if (end.integrator.empty()) return;
  decompress(end.integrator, kVariablesGrowth * job.run.state_bytes);
  to_openmm(end);
}

}  // namespace foldpost::core
