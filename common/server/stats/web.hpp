#pragma once

#include "common/net/router.hpp"
#include "common/os/clock.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// What makes each page, by its path. It may block.
using Pages = std::map<std::string, std::function<net::Response()>>;

/// The routes of the public listener. Its work runs on `readers`, so that however many people read
/// the stats, they hold none of the threads that take results.
net::Router web_routes(const std::string& server, Database& database, net::Workers& readers,
                       const os::Clock& clock, const Pages& of_role);

}  // namespace foldpost
