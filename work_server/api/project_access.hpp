#pragma once

// What the staff's routes about projects have in common.

#include "common/server/database/database.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/store/blob_store.hpp"
#include "work_server/issuing/issue_gate.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"
#include "work_server/steering/steering.hpp"

namespace foldpost {

struct ProjectAccess {
  std::string server;
  const os::Clock& clock;
  Database& database;
  SharedScheduler& scheduler;
  const IssueGate& gate;
  const Steering& steering;

  /// Answers 404 if there is none, and 403 if it is another group's.
  ProjectId require(Transaction& tx, const StaffMember& member, const std::string& name) const;
  /// The same, for a change to its trajectories. Answers 409 while an earlier one is being made.
  ProjectId require_settled(Transaction& tx, const StaffMember& member,
                            const std::string& name) const;
  ProjectStatus read_status(Transaction& tx, const ProjectId& id) const;
  /// Makes a change to a project, and answers with its new status.
  Task<Response> change(const StaffMember& member,
                        std::function<Steering::Decision(Transaction&)> decide) const;

 private:
  /// Adds what only the scheduler knows. `cost` is the saved one.
  [[nodiscard]] ProjectStatus with_schedule(ProjectStatus status, StepCost cost) const;
};

/// Looks for the files of new runs beside the writer, which must not wait for a distant store.
class UploadedFiles {
 public:
  UploadedFiles(const BlobStore& blobs, const std::vector<RunSpec>& runs);
  /// In the transaction that claims them.
  void require(const RunSpec& run) const;

 private:
  const BlobStore& blobs_;
  BlobStore::Mark mark_;
  std::map<Hash, std::optional<std::int64_t>> sizes_;
};

}  // namespace foldpost
