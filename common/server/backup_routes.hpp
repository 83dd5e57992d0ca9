#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// What `foldpost backup` needs from another machine. The key and the database's password stay
/// here.
void add_backup_routes(net::Router& router, Node& node);

}  // namespace foldpost
