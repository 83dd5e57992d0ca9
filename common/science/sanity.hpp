#pragma once

#include "common/records/records.hpp"
#include "common/science/state.hpp"

namespace foldpost {

/// In nm/ps: 11 standard deviations for hydrogen at 300 K.
inline constexpr double kUsualMaxVelocity = 17.47;

/// In kJ/mol/nm, for a component of the force on a particle with mass.
inline constexpr double kUsualMaxForce = 50'000;
/// In kJ/mol/nm, between two platforms.
inline constexpr double kMaxForceRmse = 5;

/// In kJ/mol, between two platforms. Rounding grows with the system, and so does this.
double max_energy_difference(double energy);
/// Throws Error unless two platforms agree on a state. `baseline` names the second.
void check_agreement(double force_rmse, double energy, double baseline_energy,
                     std::string_view baseline);

/// The checks that need no engine: that `state` is at `step`, has the right atoms, is finite, has a
/// box, and neither flies apart nor stands still. Throws BadInput that says which failed.
void check_state(const State& state, std::int64_t step, const ResultLimits& limits);
void check_state(const StateReader& state, std::int64_t step, const ResultLimits& limits);

}  // namespace foldpost
