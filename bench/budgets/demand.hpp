#pragma once

// The benchmark's demand. docs/developers/scheduling.md states these figures.

#include "common/fleet_simulation/scenario.hpp"

namespace foldpost::bench {

/// 24 leaves in three levels, whose bursts of work average `load` times the fleet's capacity.
void add_bursts(simulation::Scenario& scenario, double load, Random& random);
/// 200 debug jobs a day from any leaf, and unbudgeted work without end.
void add_debug_and_filler(simulation::Scenario& scenario, Random& random);

}  // namespace foldpost::bench
