#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// The TLS routes that every server has, and those of its role.
net::Router server_routes(Node& node, ServerRole& role);

}  // namespace foldpost
