#pragma once

// The pages, which may block.

#include "common/server/pages/page.hpp"
#include "common/server/pages/site.hpp"

namespace foldpost::web {

Page network_page(const Site& site, const Asked& asked);
Page donors_page(const Site& site, const Asked& asked);
Page teams_page(const Site& site, const Asked& asked);
Page team_page(const Site& site, const Asked& asked);
Page donor_page(const Site& site, const Asked& asked);
Page unit_page(const Site& site, const Asked& asked);
/// For `team=`, its link fills that team in.
Page join_page(const Site& site, const Asked& asked);
/// One of the files that the Join page lists.
Response client_download(const Site& site, const Asked& asked);
/// Both are for `name=` or `team=`.
Page badge(const Site& site, const Asked& asked);
Page certificate(const Site& site, const Asked& asked);

// The routes that Folding@home's third-party tools read. assets/openapi.json describes them.

using ApiCall = Json (*)(const Site& site, const Asked& asked);

/// Each path with what answers it, in the order in which they are to be matched.
std::vector<std::pair<std::string, ApiCall>> api_routes();

}  // namespace foldpost::web
