#pragma once

// `foldpost backup` and `foldpost restore`. docs/developers/formats.md has the backup folder's
// layout.

#include "common/crypto/keys.hpp"
#include "common/protocol/messages.hpp"

namespace foldpost {

/// What a backup folder holds. It is written last, so it always describes a whole backup.
struct BackupIndex {
  std::int64_t format = 1;
  std::string server;
  PublicKey root_key;
  Time made_at;
  /// An entry that the dump has, and so any later state of the same database. Empty if it has none.
  std::optional<Cursor> journal;
  FileRef dump;
};

struct BackupSummary {
  std::string server;
  Time made_at;
  std::int64_t files = 0;
  /// Those that were not there yet.
  std::int64_t files_copied = 0;
  std::int64_t bytes_copied = 0;
  /// Files that were left out, because they do not match their hashes.
  std::vector<std::string> damaged;
  /// The server's collectors now drop their copies of what it has.
  std::optional<bool> replaces_second_copies;
  /// After a restore: the network has yet to sign its key in.
  std::optional<bool> has_new_key;
};

/// `server` is a folder, whose server may be running, or a running server's name. `backup` is a new
/// folder, or one to bring up to date. `verify` reads the files that it has already, too.
BackupSummary back_up(const fs::path& server, const fs::path& backup, bool verify);
/// `server` is a new folder, or the server's own with an empty database. Safe to repeat if cut
/// short.
BackupSummary restore(const fs::path& backup, const fs::path& server);

}  // namespace foldpost
