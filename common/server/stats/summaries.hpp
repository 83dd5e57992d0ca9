#pragma once

// The two stats files, in the form that Folding@home's third-party tools read. Ties are ordered
// too, so that every server gives the same rows.

#include "common/server/storage/sql.hpp"

namespace foldpost {

std::string user_summary(Transaction& tx, Time now);
std::string team_summary(Transaction& tx, Time now);

}  // namespace foldpost
