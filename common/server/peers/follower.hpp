#pragma once

#include "common/os/clock.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

/// Copies a peer's journal into ours, so that a record that has reached one server reaches all.
struct Follower {
  /// Until a stop request.
  void follow(const std::stop_token& stop, const std::string& peer) const;
  void take_page(const std::string& peer, const std::optional<Cursor>& after,
                 const JournalPage& page, Time came_at) const;
  void take_records(Transaction& tx, const std::string& peer,
                    std::span<const Envelope> records) const;
  /// Looks from `page` on for records that we signed, which is far quicker than taking them all.
  [[nodiscard]] bool holds_any_that_we_lack(ServerLink& link, JournalPage page) const;

  const Identity& self;
  const os::Clock& clock;
  Database& database;
  Journal& journal;
  Peers& peers;
};

/// Tells `peers` how their clocks stood when we last took a page of theirs.
void recall_clocks(Transaction& tx, Peers& peers);

}  // namespace foldpost
