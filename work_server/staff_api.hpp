#pragma once

#include "common/server/node.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Adding and changing projects, and reading their progress and their trajectories.
void add_project_routes(net::Router& router, Node& node, SharedScheduler& scheduler);
void add_steering_routes(net::Router& router, Node& node, SharedScheduler& scheduler);
void add_archive_route(net::Router& router, Node& node);
/// Changing the budget tree, and reading what each group has had.
void add_budget_routes(net::Router& router, Node& node, SharedScheduler& scheduler);
/// Listing, draining and resuming hosts.
void add_host_routes(net::Router& router, Node& node, SharedScheduler& scheduler);

}  // namespace foldpost
