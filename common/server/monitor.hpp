#pragma once

// A server's watch on itself. Each runs until a stop request.

#include "common/server/node.hpp"

namespace foldpost {

/// Logs each warning as it begins, and when the last has ended.
void log_warnings(const std::stop_token& stop, Node& node);
/// Keeps the node's vitals and disk forecast fresh, and has its peers told of any news in them.
void keep_vitals(const std::stop_token& stop, Node& node);

}  // namespace foldpost
