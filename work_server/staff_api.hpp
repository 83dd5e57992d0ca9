#pragma once

#include "common/server/node.hpp"
#include "work_server/scheduling/heartbeats.hpp"

namespace foldpost {

/// Adding projects, and reading their progress and their trajectories.
void add_project_routes(net::Router& router, Node& node, Heartbeats& heartbeats);

}  // namespace foldpost
