#pragma once

// The two stats files, in the form that Folding@home's third-party tools read. Ties are ordered
// too, so that every server gives the same rows.

#include "common/server/pages/site.hpp"

namespace foldpost::web {

enum class StatsFile : std::uint8_t { users, teams };

Response stats_file(const Site& site, const Asked& asked, StatsFile which, bool as_bzip2);

}  // namespace foldpost::web
