#pragma once

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"
#include "core/engine/mechanics.hpp"

namespace foldpost::core {

/// The first atom of each rigid triangle.
std::vector<int> find_waters(const std::vector<Constraint>& constraints);

/// What every check needs of a system, read from OpenMM once.
struct SystemFacts {
  explicit SystemFacts(const OpenMM::System& system)
      : masses(masses_of(system)),
        moving_atoms(atoms_with_mass(system)),
        constraints(constraints_of(system)),
        waters(find_waters(constraints)),
        freedom(degrees_of_freedom(system)) {}

  std::vector<double> masses;
  std::vector<int> moving_atoms;
  std::vector<Constraint> constraints;
  std::vector<int> waters;
  double freedom;
};

/// One result, with all that it is checked against.
struct Evidence {
  const CheckJob& job;
  const OpenMM::System& system;
  const SystemFacts& facts;
  std::vector<int> frame_atoms;
  /// The run's first state, if the server no longer has the unit's own.
  State start;
  State end;

  [[nodiscard]] bool has_own_start() const { return start.step == job.unit.first_step; }
  /// A server takes only the state of a result that it does not need.
  [[nodiscard]] bool has_frames() const { return job.result.contains(file_name::kFrames); }
  [[nodiscard]] bool wants(Check check) const {
    const bool needs_own_start =
        check == Check::box || check == Check::temperature || check == Check::motion;
    return !std::ranges::contains(job.skip, check) && (has_own_start() || !needs_own_start);
  }
};

// Each throws BadInput that says what is wrong with the result.

/// Its time, and that it has the system's parameters and the integrator's variables.
void check_form(const Evidence& result);
/// Its box, parameters, constraints and temperature, and that its atoms have moved.
void check_physics(const Evidence& result);
/// Their number, steps, times, atoms and constraints, and that they lead to the state.
void check_frames(const Evidence& result);
/// The rows of its globals and its series: their number and times, and that they fit the state.
void check_tables(const Evidence& result, const SeriesPlan& plan);
/// Recomputes the series' last row, if it is of the state. `at_end` is a context in that state.
void check_last_row(const Evidence& result, SeriesPlan plan, OpenMM::Context& at_end);

/// As in Checked. Empty for a system without enough rigid water, or with a gas of it.
std::optional<double> measure_spread(const Evidence& result);

/// `what` is at `time`, in ps, and at `step` of the trajectory.
void check_time(const Evidence& result, std::string_view what, double time, std::int64_t step);

}  // namespace foldpost::core
