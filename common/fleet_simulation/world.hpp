#pragma once

#include "common/fleet_simulation/origin.hpp"

namespace foldpost::simulation {

/// Plays the scenario in virtual time. The same seed gives the same figures.
Figures simulate(const Scenario& scenario, std::uint64_t seed, const Rival& rival = {});

}  // namespace foldpost::simulation
