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

  std::vector<GroupEdit> groups;
  std::vector<DrainEdit> drains;
  std::vector<ResultFile> archived;
  std::optional<Time> backed_up_to;
};

}  // namespace foldpost
