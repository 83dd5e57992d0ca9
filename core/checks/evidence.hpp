#pragma once

#include "common/runner/jobs.hpp"
#include "core/engine/mechanics.hpp"

namespace foldpost::core {

/// One result, with all that it is checked against.
struct Evidence {
  const CheckJob& job;
  const OpenMM::System& system;
  std::vector<int> frame_atoms;
  State start;
  State end;

  [[nodiscard]] bool wants(Check check) const { return !std::ranges::contains(job.skip, check); }
};

// Each throws BadInput that says what is wrong with the result.

/// Its time, and that it has the system's parameters and the integrator's variables.
void check_form(const Evidence& result);
/// Its box, parameters, constraints and temperature, and that its atoms have moved.
void check_physics(const Evidence& result);
/// Their number, steps, times, atoms and constraints, and that they lead to the state.
void check_frames(const Evidence& result);

/// `what` is at `time`, in ps, and at `step` of the trajectory.
void check_time(const Evidence& result, std::string_view what, double time, std::int64_t step);

}  // namespace foldpost::core
