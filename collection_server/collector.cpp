#include "collection_server/collector.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/courier.hpp"
#include "common/protocol/backoff.hpp"
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

constexpr Duration kIdleCheck = 1s;

class Forwarder {
 public:
  Forwarder(Node& node, const std::string& origin, const std::stop_token& stop)
      : node_(node), link_(node.membership(), origin, stop), stop_(stop) {}

  void run() {
    while (!stop_.stop_requested()) {
      try {
        forward_next();
      } catch (const std::exception& failure) {
        spdlog::error("cannot forward to {}: {}", link_.server(), failure.what());
        backoff_.fail(node_.clock.steady(), random_);
        os::pause_for(backoff_.remaining(node_.clock.steady()), stop_);
      }
    }
  }

 private:
  void forward_next() {
    const auto journal_seen = node_.journal.grew().mark();
    const auto origin_seen = node_.peers.came_back(link_.server()).mark();
    const auto parcel = node_.database.read_here(
        [&](Transaction& tx) { return result_queue::next(tx, link_.server(), node_.clock.now()); });
    if (!parcel) {
      node_.journal.grew().wait(journal_seen, kIdleCheck, stop_);
      return;
    }
    const TicketId& id = parcel->ticket->id;
    const Delivery delivery =
        deliver(*parcel, [&](const FileRef& file) { return node_.blobs.open(file.sha256); }, link_);
    if (const auto* retry = std::get_if<RetryAfter>(&delivery)) {
      if (!stop_.stop_requested()) wait_after(id, *retry, origin_seen);
      return;
    }
    backoff_.succeed();
    node_.database.transact_here(
        [&](Transaction& tx) { result_queue::settle(tx, id, node_.clock.now()); });
    spdlog::info("ticket {}: forwarded {} to {}", id, parcel->ticket->unit.describe(),
                 link_.server());
  }

  void wait_after(const TicketId& id, const RetryAfter& retry, os::Event::Mark origin_seen) {
    if (backoff_.failures() == 0) {
      spdlog::info("ticket {}: holding it for {}: {}", id, link_.server(), retry.reason);
    }
    backoff_.fail(node_.clock.steady(), random_, retry.after);
    const Duration wait = backoff_.remaining(node_.clock.steady());
    if (retry.after) {
      os::pause_for(wait, stop_);
    } else if (node_.peers.is_reachable(link_.server())) {
      // The origin is up, so the trouble may lie with this result alone: let the next go first.
      node_.database.transact_here(
          [&](Transaction& tx) { result_queue::put_off(tx, id, node_.clock.now() + wait); });
      os::pause_for(wait, stop_);
    } else {
      node_.peers.came_back(link_.server()).wait(origin_seen, wait, stop_);
    }
  }

  Node& node_;
  ServerLink link_;
  std::stop_token stop_;
  Backoff backoff_{kLongestPeerWait};
  Random random_ = fresh_random();
};

}  // namespace

// Every work server, not only those that it now collects for: it may still hold their results.
Collector::Collector(Node& node)
    : node_(node),
      forwarders_(
          node.directory, [](const ServerEntry& server) { return server.role == Role::work; },
          [this](const std::stop_token& stop, const std::string& origin) {
            Forwarder(node_, origin, stop).run();
          }) {}

void Collector::add_status(Transaction& tx, ServerStatus& status) {
  const auto results = result_queue::count(tx);
  status.held = results.waiting;
  status.forwarded = results.settled;
}

}  // namespace foldpost
