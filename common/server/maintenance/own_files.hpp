#pragma once

#include "common/server/database/database.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Whether the store has the files that our receipt for a ticket is for. It is found out before a
/// write begins, so that the write waits for no store.
class OwnFiles {
 public:
  /// Blocks.
  OwnFiles(Database& database, const BlobStore& blobs, std::string server, TicketId ticket);

  [[nodiscard]] bool are_stored() const { return are_stored_; }
  /// Whether the records or the store have changed since, so that we must look again.
  bool is_outdated(Transaction& tx) const;

 private:
  struct Records {
    /// Of our receipt, if the journal has both.
    std::optional<Hash> manifest;
    std::optional<Hash> held;

    bool operator==(const Records&) const = default;
  };

  Records read(Transaction& tx) const;

  const BlobStore& blobs_;
  std::string server_;
  TicketId ticket_;
  BlobStore::Mark mark_;
  Records records_;
  std::vector<FileRef> files_;
  bool are_stored_ = false;
};

}  // namespace foldpost
