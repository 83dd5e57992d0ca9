#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Any server tells of a team. Only the one that the directory names founds and changes them.
void add_team_routes(net::Router& router, Node& node);

}  // namespace foldpost
