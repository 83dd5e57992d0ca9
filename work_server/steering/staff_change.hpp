#pragma once

// All that staff can change on a work server, as a record for the journal. Its peers keep it, and a
// server that has lost its disk makes the same changes again, in the same order.

#include "common/protocol/budget_messages.hpp"
#include "common/protocol/upkeep_messages.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectory_edits.hpp"

namespace foldpost {

struct GroupEdit {
  std::string name;
  /// Without it, the group is removed.
  std::optional<GroupChange> change;
};

struct DrainEdit {
  PublicKey host;
  std::optional<std::string> device;
  /// False resumes.
  bool drain = true;
  std::optional<std::string> reason;
};

/// Any part may be absent. ChangeHeading has those that other servers read.
struct StaffChange {
  static constexpr std::string_view kRecord = ChangeHeading::kRecord;

  std::string origin;
  /// So that two changes which are alike are two records.
  RequestId id;
  std::optional<StaffAction> by;

  std::optional<ProjectId> project;
  /// Set if this adds the project.
  std::optional<Time> added_at;
  std::optional<ProjectSettings> settings;
  std::vector<projects::NewRun> runs;
  std::vector<FileRef> inputs;
  std::vector<TrajectoryEdit> trajectories;
  /// The project is tried afresh on the devices that it has failed on.
  std::optional<bool> forgives_failures;
  std::optional<bool> removes_project;

  std::vector<GroupEdit> groups;
  std::vector<DrainEdit> drains;
  std::vector<ResultFile> archived;
  std::optional<Time> backed_up_to;

  /// The project's next run, whose clones each have `steps`.
  void add_run(std::int64_t number, RunSpec run, std::int64_t clones, std::int64_t steps) {
    projects::NewRun added{.number = number, .clones = clones_of(run, clones), .steps = steps};
    if (!run.clone_states.empty()) added.has_clone_states = true;
    for (std::int64_t clone = 0; const FileRef& start : std::exchange(run.clone_states, {}))
      trajectories.push_back(
          {.run = number, .first_clone = clone++, .steps = steps, .start = start});
    added.spec = std::move(run);
    runs.push_back(std::move(added));
  }
  /// What `inputs` is to list.
  [[nodiscard]] std::vector<FileRef> new_files() const {
    std::vector<FileRef> files = projects::files_of(runs);
    for (const TrajectoryEdit& edit : trajectories) {
      if (edit.start) files.push_back(*edit.start);
    }
    return files;
  }
};

}  // namespace foldpost
