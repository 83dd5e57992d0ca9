#pragma once

// Projects and their runs, in the database.

#include "common/protocol/staff_messages.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost::projects {

/// With all its trajectories, ready at gen 0. False if the name is taken.
bool add(Transaction& tx, const ProjectId& id, const ProjectSpec& project, Time now);

struct Named {
  ProjectId id;
  std::string name;
};
/// Oldest first.
std::vector<Named> list(Transaction& tx);
std::optional<ProjectId> find(Transaction& tx, const std::string& name);

ProjectSettings settings(Transaction& tx, const ProjectId& id);
/// A restored server may have tickets of a project that it has lost.
std::optional<ProjectSettings> find_settings(Transaction& tx, const ProjectId& id);
std::vector<RunSpec> runs(Transaction& tx, const ProjectId& id);
std::optional<RunSpec> run(Transaction& tx, const ProjectId& id, std::int64_t run);

void note_failure(Transaction& tx, const Unit& unit, const std::string& reason);

/// All but `steps_in_progress`, which the database does not know.
ProjectStatus status(Transaction& tx, const ProjectId& id);

}  // namespace foldpost::projects
