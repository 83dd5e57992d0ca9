#pragma once

// Readying a server to be stopped. A drain is kept in memory, so a start ends it.

#include "common/server/node.hpp"

namespace foldpost {

inline constexpr auto kDrainedReason = "it is drained for maintenance";

/// Turns a result away only while another server can take it, so that a drain costs no bonus.
std::optional<RetryAfter> send_elsewhere(Node& node, const Parcel& parcel);
void add_drain_routes(net::Router& router, Node& node);

}  // namespace foldpost
