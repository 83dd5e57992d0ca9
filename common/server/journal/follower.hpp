#pragma once

#include "common/link/server_link.hpp"
#include "common/os/clock.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/journal/peers.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// Copies a peer's journal into ours, so that a record that has reached one server reaches all.
struct Follower {
  /// Until a stop request.
  void follow(const std::stop_token& stop, const std::string& peer) const;
  void take_page(Transaction& tx, const std::string& peer, const JournalPage& page) const;

  std::string self;
  Membership membership;
  const os::Clock& clock;
  Database& database;
  Journal& journal;
  Peers& peers;
};

}  // namespace foldpost
