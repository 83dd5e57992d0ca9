#pragma once

#include "common/server/database/database.hpp"
#include "common/server/healing/file_fetcher.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

struct RecoveryLoop {
  using Recover =
      std::function<void(const returned_tickets::Waiting&, FileFetcher&, const std::stop_token&)>;

  const os::Clock& clock;
  Peers& peers;
  Database& database;
  FileFetcher::Parts files;
  /// See kRebuildingFile.
  fs::path rebuilding_file;

  /// Until a stop request, hands `recover` each returned ticket, which it removes or puts off.
  void run(const std::stop_token& stop, const Recover& recover) const;
};

}  // namespace foldpost
