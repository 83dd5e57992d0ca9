#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// What staff may read on any server: its status, a ticket, an audit, and what staff have done.
void add_staff_routes(net::Router& router, Node& node, ServerRole& role);

}  // namespace foldpost
