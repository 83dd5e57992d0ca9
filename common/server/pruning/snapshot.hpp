#pragma once

// All that a server needs of what has been pruned: the seals, and what their tickets have earned.
// With it a new server reads no segment. docs/developers/formats.md specifies it.

#include <mutex>

#include "common/os/disk.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// `tx` is one snapshot of the database.
void write_snapshot(Transaction& tx, os::AppendFile& file);

/// Starts a server whose journal is empty from the first peer that it reaches. Any thread may call
/// it.
class SnapshotTaker {
 public:
  SnapshotTaker(const Identity& self, Database& database, Journal& journal, os::Disk& disk,
                fs::path scratch)
      : self_(self),
        database_(database),
        journal_(journal),
        disk_(disk),
        scratch_(std::move(scratch)) {}

  /// Blocks.
  void take_if_new(ServerLink& peer, const std::stop_token& stop);

 private:
  /// Gives the number of seals.
  std::int64_t take(Transaction& tx, const fs::path& file) const;

  const Identity& self_;
  Database& database_;
  Journal& journal_;
  os::Disk& disk_;
  fs::path scratch_;
  std::mutex mutex_;
};

}  // namespace foldpost
