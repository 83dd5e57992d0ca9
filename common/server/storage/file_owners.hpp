#pragma once

// Who needs each file in the blob store. Files are claimed and removed only inside writing
// transactions, which run one at a time: a file that is there when it is claimed stays. Only the
// process that leads removes any, so BlobStore::may_have_removed can tell whether it is there.

#include "common/server/storage/blob_store.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost::file_owners {

/// `owner` is a ticket's or a project's id.
void claim(Transaction& tx, const AnyId auto& owner, const std::vector<FileRef>& files) {
  for (const FileRef& file : files) {
    tx.execute("INSERT INTO file_owners VALUES ($1, $2) ON CONFLICT DO NOTHING", file.sha256,
               owner);
  }
}

bool is_owned(Transaction& tx, const Hash& hash);
void release(Transaction& tx, const TicketId& owner, const std::vector<FileRef>& files);
/// After the release is committed, so that a rollback cannot leave a claim with no file. Blocks.
void remove_unowned(Database& database, BlobStore& blobs, const std::vector<FileRef>& files);

struct Sweep {
  std::int64_t found = 0;
  std::int64_t removed = 0;
};
/// Notes the files in one part of the store that have no owner, and removes those that have had
/// none for `grace`.
Sweep sweep_orphans(Database& database, BlobStore& blobs, int part, Time now, Duration grace);

}  // namespace foldpost::file_owners
