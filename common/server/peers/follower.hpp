#pragma once

#include "common/server/peers/page_taker.hpp"

namespace foldpost {

/// Copies a peer's journal into ours, so that a record that has reached one server reaches all.
///
/// Once it has caught up, it gets only the hashes of what the peer has from third servers, as those
/// records come from them. If one fails to, it reads that part of the journal again in full.
struct Follower {
  /// Until a stop request.
  void follow(const std::stop_token& stop, const std::string& peer) const;

  PageTaker::Parts parts;
  /// Called before the first page from each peer.
  std::function<void(ServerLink&, const std::stop_token&)> prepare;

 private:
  /// Looks from `page` on for records that we signed, which is far quicker than taking them all.
  [[nodiscard]] bool holds_any_that_we_lack(ServerLink& link, JournalPage page) const;
};

}  // namespace foldpost
