#pragma once

// Projects and their runs, in the database.

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::projects {

/// With all its trajectories, ready at gen 0. False if the name is taken.
bool add(Transaction& tx, const ProjectId& id, const ProjectSpec& project, Time now);
/// It gets the next number. Each of its clones is `steps` long.
void add_run(Transaction& tx, const ProjectId& id, const RunSpec& spec, std::int64_t clones,
             std::int64_t steps);

struct Named {
  ProjectId id;
  std::string name;
};
/// Oldest first.
std::vector<Named> list(Transaction& tx);
std::optional<ProjectId> find(Transaction& tx, const std::string& name);
/// Those with a description or a cause that the journal does not have yet.
std::vector<ProjectId> lacking_notes(Transaction& tx);

Time added_at(Transaction& tx, const ProjectId& id);
ProjectSettings settings(Transaction& tx, const ProjectId& id);
/// A restored server may have tickets of a project that it has lost.
std::optional<ProjectSettings> find_settings(Transaction& tx, const ProjectId& id);
void save_settings(Transaction& tx, const ProjectId& id, const ProjectSettings& settings);
/// Finished projects count too.
bool any_names_group(Transaction& tx, const std::string& group);
/// The name of a project that still draws on the group's budget.
std::optional<std::string> find_unfinished_in(Transaction& tx, const std::string& group);
/// The runs of unfinished projects whose system is one of those given.
std::map<ProjectId, std::vector<std::int64_t>> runs_with_systems(Transaction& tx,
                                                                 const std::vector<Hash>& systems);
std::vector<RunSpec> runs(Transaction& tx, const ProjectId& id);
std::map<std::int64_t, RunSpec> runs_numbered(Transaction& tx, const ProjectId& id,
                                              const std::vector<std::int64_t>& numbers);
std::optional<RunSpec> run(Transaction& tx, const ProjectId& id, std::int64_t run);

struct Queue {
  std::int64_t out = 0;
  bool is_held = false;
};
Queue queue_of(Transaction& tx, const ProjectId& id);
/// A held project issues nothing. Says whether that has changed.
bool set_held(Transaction& tx, const ProjectId& id, bool held);

void note_failure(Transaction& tx, const Unit& unit, const std::string& reason);
/// Their number, and what the latest was.
std::tuple<std::int64_t, std::optional<std::string>> failures(Transaction& tx, const ProjectId& id);

/// The trajectories with no ticket, of each unfinished project. Recovery may hold some of them
/// still.
std::map<ProjectId, std::int64_t> ready_counts(Transaction& tx);
/// Empty if there is no such project.
std::optional<std::int64_t> ready_count(Transaction& tx, const ProjectId& id);

/// All but what only the scheduler knows.
ProjectStatus status(Transaction& tx, const ProjectId& id, Time now);

}  // namespace foldpost::projects
