#pragma once

// Which thermodynamic states a project's samples are evaluated in.

#include "admin/import/run_importer.hpp"

namespace foldpost {

/// How many states the samples of a new project get: one for each run, or none. `wish` is "on" or
/// "off". Throws BadInput if it is on and cannot be.
std::int64_t count_states(const std::vector<RunFacts>& runs, const std::optional<std::string>& wish,
                          RunImporter& importer);

/// Gives the run what its series needs. `states` are the project's first runs.
void plan_series(RunSpec& run, const ProjectSettings& settings, std::span<const RunFacts> states,
                 RunImporter& importer);

}  // namespace foldpost
