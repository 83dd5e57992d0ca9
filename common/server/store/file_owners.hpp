#pragma once

// Who needs each file in the blob store. Files are claimed, and chosen for removal, only inside
// writing transactions, which run one at a time. The removal itself follows outside, so that a slow
// store holds up no write. Only the process that leads removes any, so BlobStore::may_have_removed
// can tell whether a file is still there to be claimed.

#include "common/server/database/database.hpp"
#include "common/server/store/blob_store.hpp"
#include "common/server/store/sealed_files.hpp"

namespace foldpost::file_owners {

/// `owner` is a ticket's or a project's id or, for a segment, its own hash.
void claim(Transaction& tx, const AnyId auto& owner, const std::vector<FileRef>& files) {
  tx.execute(
      "INSERT INTO file_owners SELECT decode(file ->> 'sha256', 'hex'), $2"
      " FROM json_array_elements($1) AS listed (file) ON CONFLICT DO NOTHING",
      files, owner);
}

bool is_owned(Transaction& tx, const Hash& hash);
/// Moves those of `claims` that stand to sealed_files.
void seal(Transaction& tx, const std::vector<sealed_files::Claim>& claims);
/// Whether one part of the store lacks a file of a sealed result. Blocks.
bool lacks_sealed(Database& database, const BlobStore& blobs, int part);

// The next four leave out the files of sealed results.

/// The next hundred of the owned files.
std::vector<Hash> hashes_after(Transaction& tx, const Hash& last);
/// The owned files in one part of the store that it does not list. Blocks.
std::vector<FileRef> find_absent(Database& database, const BlobStore& blobs, int part);
/// A few of the owned files: those with the lowest hashes, and those with the highest.
std::array<std::vector<Hash>, 2> first_and_last(Transaction& tx);
/// It reads the whole table.
std::vector<FileRef> owned_by(Transaction& tx, const ProjectId& project);

void release(Transaction& tx, const AnyId auto& owner, const std::vector<FileRef>& files) {
  for (const FileRef& file : files) {
    if (tx.change("DELETE FROM file_owners WHERE (hash, owner) = ($1, $2)", file.sha256, owner) ==
        0)
      sealed_files::remove(tx, file.sha256, owner.bytes());
  }
}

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
