#pragma once

// What a project's step costs. One device that runs two projects tells how their costs compare,
// whatever its own speed, and many such pairs place every project on one scale.

#include "common/protocol/project.hpp"

namespace foldpost {

struct StepCost {
  /// Against the usual cost for its number of atoms.
  double factor = 1;
  /// The seconds of timing that the factor rests on.
  double evidence_s = 0;

  /// In reference seconds.
  [[nodiscard]] double of_step(std::int64_t atoms) const { return factor * usual_step_cost(atoms); }
};

/// A unit that one device computed without a break.
struct TimedUnit {
  ProjectId project;
  /// By the server's clock.
  double seconds = 0;
  /// Its accepted steps, at the usual cost for their atoms.
  double usual_cost_s = 0;
};

/// Moves both costs towards the ratio that one device showed; the less certain one moves more.
void compare_costs(StepCost& first, const TimedUnit& of_first, StepCost& second,
                   const TimedUnit& of_second);

}  // namespace foldpost
