#pragma once

#include "common/server/database/database.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Makes the store of the settings the one on record. Files still in the server's folder move to
/// it. Throws if it is another server's, or lacks this one's files: they would pass for lost. One
/// that is on record may be down.
void adopt_store(const ServerFolder& folder, BlobStore& blobs, Database& database,
                 const std::stop_token& stop);

}  // namespace foldpost
