#pragma once

#include "client/page/routes.hpp"

namespace foldpost {

/// For a client that has not joined a network.
void add_join_routes(Router& router, const PageContext& page);

}  // namespace foldpost
