#pragma once

#include "common/server/node.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Takes a host's progress report. It is kept in memory only, and costs no commit.
Task<HeartbeatReply> take_heartbeat(Node& node, SharedScheduler& scheduler, PublicKey host,
                                    Heartbeat heartbeat);

}  // namespace foldpost
