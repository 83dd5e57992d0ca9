#pragma once

#include "common/server/depot/depot.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// Makes the store of the settings the one on record. Files still in the server's folder move to
/// it. Throws if it is another server's, or lacks this one's files: they would pass for lost. One
/// that is on record may be down.
void adopt_store(Depot& depot, Database& database, const std::stop_token& stop);

}  // namespace foldpost
