#pragma once

#include <stop_token>

#include "common/server/database/database.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Removes the files of results that were invalid or not needed, once staff have had time to look
/// at them. A failure's log stays, for the export.
struct UnusedResults {
  std::string server;
  const os::Clock& clock;
  Database& database;
  BlobStore& blobs;
  Duration retention;

  /// Blocks.
  void remove_expired(const std::stop_token& stop) const;
};

}  // namespace foldpost
