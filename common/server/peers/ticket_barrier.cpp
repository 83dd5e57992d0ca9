#include "common/server/peers/ticket_barrier.hpp"

#include "common/delivery/second_copy.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestWaitForCollector = 1s;
/// Nothing announces that a collector has gone down.
constexpr Duration kLookAtCollectorsEvery = 100ms;
constexpr Duration kTimeToFillPage = 50ms;

}  // namespace

bool TicketBarrier::is_worth_waiting_for(std::int64_t position) {
  bool has_any_in_step = false;
  for (const std::string& name : collectors_of(*self_.directory.current(), self_.name)) {
    const PeerContact collector = peers_.contact(name);
    if (!collector.follows_us) continue;
    if (collector.position >= position) return false;
    has_any_in_step |= collector.position >= last_given_up_;
  }
  return has_any_in_step;
}

Task<> TicketBarrier::wait_for_collector(std::int64_t position) {
  for (std::int64_t last = last_awaited_; last < position;)
    last_awaited_.compare_exchange_weak(last, position);
  awaited_.raise();
  for (const Instant until = clock_.steady() + kLongestWaitForCollector; clock_.steady() < until;) {
    const auto seen = peers_.called().mark();
    if (!is_worth_waiting_for(position)) co_return;
    co_await net::wait_for(peers_.called(), seen, kLookAtCollectorsEvery);
  }
  last_given_up_ = position;
}

Task<> TicketBarrier::let_page_fill(const ServerEntry& follower, std::int64_t position) {
  const auto seen = awaited_.mark();
  if (follower.role != Role::collect) {
    os::Event never;
    co_await net::wait_for(never, never.mark(), kTimeToFillPage);
  } else if (position >= last_awaited_) {
    co_await net::wait_for(awaited_, seen, kTimeToFillPage);
  }
}

}  // namespace foldpost
