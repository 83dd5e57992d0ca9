#pragma once

// The pages, which may block.

#include "common/server/pages/page.hpp"
#include "common/server/pages/site.hpp"

namespace foldpost::web {

Page network_page(const Site& site, const Asked& asked);
Page donors_page(const Site& site, const Asked& asked);
Page teams_page(const Site& site, const Asked& asked);
Page team_page(const Site& site, const Asked& asked);
/// In Atom.
Page team_feed(const Site& site, const Asked& asked);
Page donor_page(const Site& site, const Asked& asked);
Page unit_page(const Site& site, const Asked& asked);
Page projects_page(const Site& site, const Asked& asked);
Page project_page(const Site& site, const Asked& asked);
/// In SVG, for the hash of a ProjectPicture.
Page molecule_drawing(const Site& site, const Asked& asked);
Page search_page(const Site& site, const Asked& asked);
Page compare_page(const Site& site, const Asked& asked);
/// Its address holds all of a challenge, so nothing is stored and every server can show it.
Page challenge_page(const Site& site, const Asked& asked);
/// It needs neither the database nor the stats.
Page status_page(const Site& site, const Asked& asked);
/// For `team=`, its link fills that team in.
Page join_page(const Site& site, const Asked& asked);
/// One of the files that the Join page lists.
Response client_download(const Site& site, const Asked& asked);
/// Both are for `name=` or `team=`.
Page badge(const Site& site, const Asked& asked);
Page certificate(const Site& site, const Asked& asked);

/// For share.html. `who` is the query that names a donor or a team.
void add_sharing(Page& page, const Asked& asked, const Query& who, const std::string& own_link);

/// What the banner on every page says: that results are held, or that figures are behind.
std::vector<std::string> find_notices(const Site& site);

}  // namespace foldpost::web
