#pragma once

// A server's background chores. Each runs until a stop request.

#include "common/server/node.hpp"

namespace foldpost {

/// Logs each warning as it begins, and when the last has ended.
void log_warnings(const std::stop_token& stop, Node& node);
/// Removes abandoned uploads, orphan files, and whatever the role no longer needs.
void clean_up(const std::stop_token& stop, Node& node, ServerRole& role);

}  // namespace foldpost
