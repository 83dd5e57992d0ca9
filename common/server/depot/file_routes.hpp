#pragma once

#include "common/server/depot/depot.hpp"

namespace foldpost {

/// Inputs going out and results coming in: what any process of a server serves by itself.
void add_file_routes(net::Router& router, Depot& depot, Intake& intake);

}  // namespace foldpost
