#pragma once

#include "common/net/async.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

/// Keeps a ticket from its host until a collector has it too. Otherwise an origin that lost its
/// disk would not know that the unit is out, and would issue it again. Any thread may call it.
class TicketBarrier {
 public:
  TicketBarrier(const Identity& self, const os::Clock& clock, Peers& peers)
      : self_(self), clock_(clock), peers_(peers) {}

  /// Until a collector has our journal up to `position`. It waits for none that is down or has
  /// fallen behind, and never for more than a second.
  Task<> wait_for_collector(std::int64_t position);
  /// So that a follower gets records by the dozen, unless a ticket waits for it. It has our journal
  /// up to `position`.
  Task<> let_page_fill(const ServerEntry& follower, std::int64_t position);

 private:
  /// Whether one is keeping up, and none has got to `position` yet.
  bool is_worth_waiting_for(std::int64_t position);

  const Identity& self_;
  const os::Clock& clock_;
  Peers& peers_;
  std::atomic<std::int64_t> last_awaited_ = 0;
  /// A collector that is not this far has fallen behind.
  std::atomic<std::int64_t> last_given_up_ = 0;
  os::Event awaited_;
};

}  // namespace foldpost
