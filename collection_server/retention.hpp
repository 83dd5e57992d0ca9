#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Removes the files of results that were forwarded to `origin` a retention period ago, and have
/// their verdicts. Any that still has none is forwarded again. It does nothing while the origin is
/// away, since it may come back without its disk, or until it has caught up.
void end_retention(Node& node, const std::string& origin, const std::stop_token& stop);

}  // namespace foldpost
