#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// `/metrics`: the server's status, for Prometheus.
net::Router metrics_routes(Node& node, ServerRole& role);

}  // namespace foldpost
