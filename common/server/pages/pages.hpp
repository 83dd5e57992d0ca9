#pragma once

// The pages, which may block.

#include "common/server/pages/page.hpp"

namespace foldpost::web {

Page network_page(const Site& site, const Asked& asked);
Page donors_page(const Site& site, const Asked& asked);
Page teams_page(const Site& site, const Asked& asked);
Page team_page(const Site& site, const Asked& asked);
Page donor_page(const Site& site, const Asked& asked);
Page unit_page(const Site& site, const Asked& asked);
/// Both are for `name=` or `team=`.
Page badge(const Site& site, const Asked& asked);
Page certificate(const Site& site, const Asked& asked);

}  // namespace foldpost::web
