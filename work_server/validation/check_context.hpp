#pragma once

#include "common/delivery/handover.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {

/// What the database says that bears on a result's check.
struct CheckContext {
  /// Recovery has yet to deal with a ticket of its trajectory.
  bool is_held_still = false;
  bool is_removed = false;
  /// Each is empty on a restored server that has lost the project.
  std::optional<RunSpec> run;
  /// No less than the result's own, if its trajectory has gone back since.
  std::optional<std::int64_t> next_gen;
  std::vector<Check> checks_off;
  /// Its device's results that have passed a full check since its last invalid one.
  std::int64_t passed = 0;
  /// Only its state was taken, as it was not needed.
  bool is_state_only = false;
  /// What the unit before it says of its starting state, if that was checked or is another donor's.
  std::optional<double> earlier_potential;
};

/// One for each result, in a few queries however many there are.
std::vector<CheckContext> read_check_contexts(Transaction& tx, const std::vector<Parcel>& results);

}  // namespace foldpost
