#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Forwards the results of `origin`, oldest first and at the pace that it allows, until a stop
/// request. Their files stay here afterwards.
void forward_results(Node& node, const std::string& origin, const std::stop_token& stop);

}  // namespace foldpost
