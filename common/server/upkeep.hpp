#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Removes abandoned uploads, orphan files, and whatever the role no longer needs, until a stop
/// request.
void clean_up(const std::stop_token& stop, Node& node, ServerRole& role);

}  // namespace foldpost
