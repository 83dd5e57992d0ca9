#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Any server hides a donor's name and cancels their credit; the journal tells the others.
void add_donor_routes(net::Router& router, Node& node);

}  // namespace foldpost
