#pragma once

// What the staff's routes about projects have in common.

#include "common/server/node.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Answers 404 if there is none, and 403 if it is another group's.
ProjectId require_project(Transaction& tx, const Node& node, const Staffer& staffer,
                          const std::string& name);
void require_uploaded(const BlobStore& blobs, const FileRef& file);

ProjectStatus read_status(Transaction& tx, SharedScheduler& scheduler, const ProjectId& id,
                          Time now);
/// After its settings or its trajectories have changed. A group that it names is made if there is
/// none.
ProjectStatus schedule(Transaction& tx, Node& node, SharedScheduler& scheduler, const ProjectId& id,
                       const ProjectSettings& settings);

}  // namespace foldpost
