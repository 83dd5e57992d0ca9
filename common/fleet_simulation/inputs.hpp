#pragma once

// The files that describe a simulation. docs/staff/budgets.md has their columns. Each throws
// BadInput.

#include "common/fleet_simulation/scenario.hpp"
#include "common/os/file.hpp"

namespace foldpost::simulation {

/// Applies the file's rows to `groups`: an empty cell changes nothing.
void read_tree(const fs::path& path, std::vector<Group>& groups);

/// Adds the trace's jobs, counted from its first, with a project for each of its groups. Gives the
/// names that were not in the tree, each of which is now at the top with one share.
std::vector<std::string> add_trace(const fs::path& path, Scenario& scenario);

/// Stretches the jobs submitted during the scenario until they are `load` times what its fleet can
/// do.
void scale_to_load(Scenario& scenario, double load);

}  // namespace foldpost::simulation
