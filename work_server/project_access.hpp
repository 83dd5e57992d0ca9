#pragma once

// What the staff's routes about projects have in common.

#include "common/server/node.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Answers 404 if there is none, and 403 if it is another group's.
ProjectId require_project(Transaction& tx, const Node& node, const Staffer& staffer,
                          const std::string& name);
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

ProjectStatus read_status(Transaction& tx, SharedScheduler& scheduler, const ProjectId& id,
                          Time now);
/// After its settings or its trajectories have changed. A group that it names is made if there is
/// none.
ProjectStatus schedule(Transaction& tx, Node& node, SharedScheduler& scheduler, const ProjectId& id,
                       const ProjectSettings& settings);

}  // namespace foldpost
