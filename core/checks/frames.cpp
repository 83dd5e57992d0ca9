#include "core/engine/frames.hpp"
#include "core/checks/evidence.hpp"

#include <ranges>

namespace foldpost::core {
namespace {

using OpenMM::Vec3;

/// In nm. XTC rounds each coordinate to 0.001.
constexpr double kFramePrecision = 0.003;

std::vector<FrameHeader> checked_headers(const Evidence& result) {
  const CheckJob& job = result.job;
  const std::int64_t due = job.unit.frames_in(job.steps);
  auto headers = read_frame_headers(job.result.at(file_name::kFrames), due);
  if (std::ssize(headers) != due)
    throw BadInput("there are {} frames, not {}", headers.size(), due);
  std::int64_t step = job.unit.first_step - (job.unit.first_step % job.unit.frame_steps);
  for (const FrameHeader& header : headers) {
    step += job.unit.frame_steps;
    if (header.atoms != job.run.frame_atoms) {
      throw BadInput("a frame has {} atoms, not {}", header.atoms, job.run.frame_atoms);
    }
    if (header.step != step % kFrameStepModulus) {
      throw BadInput("the frame for step {} says step {}", step, header.step);
    }
    check_time(result, "a frame", header.time, step);
  }
  return headers;
}

/// With their ends as places in a frame.
std::vector<Constraint> constraints_among(const std::vector<int>& atoms, const Evidence& result) {
  std::vector<Constraint> among;
  if (!result.wants(Check::constraints) || !result.job.run.constraint_tolerance) return among;
  if (atoms.size() == result.facts.masses.size()) return result.facts.constraints;
  constexpr int kNowhere = -1;
  std::vector<int> places(result.facts.masses.size(), kNowhere);
  for (int place = 0; const int atom : atoms) places.at(atom) = place++;
  among.reserve(result.facts.constraints.size());
  for (const auto& [first, second, length] : result.facts.constraints) {
    if (places[first] != kNowhere && places[second] != kNowhere)
      among.emplace_back(places[first], places[second], length);
  }
  return among;
}

/// Whether so many atoms go so far between two frames that no two can be alike.
bool frames_must_differ(const std::vector<int>& atoms, const Evidence& result) {
  constexpr int kEnoughAtoms = 10;
  const double interval = (result.end.time - result.start.time) *
                          static_cast<double>(result.job.unit.frame_steps) /
                          static_cast<double>(result.job.steps);
  const auto goes_far = [&](int atom) {
    return interval * length_of(vector_of(result.end.velocities, atom)) > kFramePrecision;
  };
  return result.wants(Check::motion) &&
         std::ranges::distance(atoms | std::views::filter(goes_far) |
                               std::views::take(kEnoughAtoms)) == kEnoughAtoms;
}

/// Frames have their molecules wrapped into the box, and states do not.
void check_is_the_state(const std::vector<Vec3>& frame, const std::vector<int>& atoms,
                        const Evidence& result) {
  const std::vector<double> box(result.end.box.begin(), result.end.box.end());
  const bool is_periodic = result.system.usesPeriodicBoundaryConditions();
  for (std::size_t place = 0; place < atoms.size(); ++place) {
    const Vec3 position = vector_of(result.end.positions, atoms[place]);
    Vec3 gap = frame[place] - position;
    if (gap.dot(gap) <= kFramePrecision * kFramePrecision) continue;
    for (int axis = 2; is_periodic && axis >= 0; --axis) {
      gap -= vector_of(box, axis) * std::rint(gap[axis] / vector_of(box, axis)[axis]);
    }
    if (length_of(gap) > kFramePrecision + (1e-6 * length_of(position))) {
      throw BadInput("atom {} is {:.3g} nm from where its last frame has it", atoms[place],
                     length_of(gap));
    }
  }
}

}  // namespace

void check_frames(const Evidence& result) {
  const CheckJob& job = result.job;
  const auto headers = checked_headers(result);
  if (job.unit.frames_in(job.steps) == 0) return;
  const std::vector<int>& atoms = result.frame_atoms;
  const auto constraints = constraints_among(atoms, result);
  const double tolerance = job.run.constraint_tolerance.value_or(0);
  const bool must_differ = frames_must_differ(atoms, result);
  std::vector<Vec3> last;
  for_each_frame(job.result.at(file_name::kFrames), headers, [&](std::vector<Vec3>& frame) {
    if (must_differ && frame == last) throw BadInput("two frames in a row are the same");
    for (const auto& [first, second, length] : constraints) {
      const double excess = std::abs(length_of(frame[first] - frame[second]) - length) -
                            (kFramePrecision + (tolerance * length));
      if (excess > 0 && excess > 1e-6 * length_of(frame[first])) {
        throw BadInput("a frame breaks the constraint between atoms {} and {}", atoms[first],
                       atoms[second]);
      }
    }
    last.swap(frame);
  });
  if (result.end.step % job.unit.frame_steps == 0) check_is_the_state(last, atoms, result);
}

}  // namespace foldpost::core
