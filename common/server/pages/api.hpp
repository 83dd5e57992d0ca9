#pragma once

// The routes that Folding@home's third-party tools read. assets/openapi.json describes them.

#include "common/server/pages/site.hpp"

namespace foldpost::web {

using ApiCall = Json (*)(const Site& site, const Asked& asked);

/// Each path with what answers it, in the order in which they are to be matched.
std::vector<std::pair<std::string, ApiCall>> api_routes();

}  // namespace foldpost::web
