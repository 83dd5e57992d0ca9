#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// `/metrics`: the server's status, for Prometheus.
net::Router metrics_routes(Node& node, ServerRole& role);
/// The server's figures are with the process that leads.
net::Router aide_metrics_routes(Depot& depot);

}  // namespace foldpost
