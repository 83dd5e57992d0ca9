#pragma once

// Projects and their runs, in the database.

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"
#include "work_server/projects/trajectory_edits.hpp"

namespace foldpost::projects {

/// With no run yet, unless it is here already. It may have `first_tickets` out until it widens.
void add(Transaction& tx, const ProjectId& id, const ProjectSettings& settings, Time now,
         std::int64_t first_tickets);

struct NewRun {
  std::int64_t number = 0;
  RunSpec spec;
  std::int64_t clones = 0;
  /// Of each clone.
  std::int64_t steps = 0;
  /// Each clone has a state of its own, and so an edit of its own.
  std::optional<bool> has_clone_states;
};
/// Each once.
std::vector<FileRef> files_of(const std::vector<NewRun>& runs);
/// Leaves out any whose number is taken. Gives the edits that would make their trajectories.
std::vector<TrajectoryEdit> add_runs(Transaction& tx, const ProjectId& id,
                                     const std::vector<NewRun>& runs);
/// As long as they are now.
std::vector<NewRun> runs_as_new(Transaction& tx, const ProjectId& id);

struct RunSize {
  std::int64_t number = 0;
  std::int64_t clones = 0;
  std::int64_t steps = 0;
};
/// In order.
std::vector<RunSize> run_sizes(Transaction& tx, const ProjectId& id);

struct Named {
  ProjectId id;
  std::string name;
};
/// Oldest first.
std::vector<Named> list(Transaction& tx);
std::optional<ProjectId> find(Transaction& tx, const std::string& name);
struct Digest {
  ProjectId id;
  /// Changes with its settings, a hold or its removal.
  std::string digest;
};
/// All that are not debug projects, but for those whose notes say that they have been removed.
std::vector<Digest> needing_notes(Transaction& tx);
/// Of those that have not been removed.
std::optional<Time> first_added_at(Transaction& tx);
/// Frees its name, and issues nothing more. Its row stays, for the tickets that are out.
void retire(Transaction& tx, const ProjectId& id);
/// Once it has no trajectories. False if none was left.
bool remove_some_runs(Transaction& tx, const ProjectId& id);
/// Empty once the latest has units that were withdrawn since.
void note_export(Transaction& tx, const ProjectId& id, const std::optional<ExportNote>& note);
std::optional<ExportNote> latest_export(Transaction& tx, const ProjectId& id);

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
  std::int64_t ready = 0;
  /// The most tickets that it may have out, while it is new.
  std::optional<std::int64_t> width;
  bool lacks_inputs = false;
  bool is_over_quota = false;
};
Queue queue_of(Transaction& tx, const ProjectId& id);
/// A held project issues nothing. Says whether that has changed.
bool set_held(Transaction& tx, const ProjectId& id, bool held);
/// These issue nothing, and all others are no longer over their quotas.
void set_over_quota(Transaction& tx, const std::vector<ProjectId>& ids);
/// One of its first units has passed, so it is not held, and its width doubles.
void note_first_pass(Transaction& tx, const ProjectId& id);
/// So that a few slow hosts hold no project back, one that is full and has had no failure doubles
/// its width every ten minutes.
void widen_with_time(Transaction& tx, Time now);

void note_failure(Transaction& tx, const Unit& unit, const std::string& reason);
/// Their number, and what the latest was.
std::tuple<std::int64_t, std::optional<std::string>> failures(Transaction& tx, const ProjectId& id);

/// How many more tickets each unfinished project may have out. Recovery, or a missing state, may
/// hold some of those trajectories still. A project with much to recover has none, as each
/// search for a trajectory would read past all that are held.
std::map<ProjectId, std::int64_t> ready_counts(Transaction& tx);
/// Empty if there is no such project.
std::optional<std::int64_t> ready_count(Transaction& tx, const ProjectId& id);

/// All but what only the scheduler knows.
ProjectStatus status(Transaction& tx, const ProjectId& id, Time now);

}  // namespace foldpost::projects
