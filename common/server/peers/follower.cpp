#include "common/server/peers/follower.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/forward_pace.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPageBytes = 16 * kMiB;
/// Even a peer that keeps calling us is not tried more often than this.
constexpr Duration kLeastPause = 250ms;

}  // namespace

bool Follower::holds_any_that_we_lack(ServerLink& link, JournalPage page) const {
  const auto& [self, clock, database, journal, peers] = parts;
  const auto directory = self.directory.current();
  const ServerEntry* entry = directory->find(self.name);
  if (entry == nullptr) return true;
  JournalQuery query;
  for (const std::string_view type :
       {Ticket::kRecord, Manifest::kRecord, Receipt::kRecord, Verdict::kRecord}) {
    query.only[Envelope::payload_type(type)].append_range(entry->keys |
                                                          std::views::transform(&ListedKey::key));
  }
  const auto lacks_one = [&](Transaction& tx) {
    return std::ranges::any_of(page.records, [&](const Envelope& record) {
      return directory->ever_had(self.name, record.signer) &&
             !journal_table::contains(tx, record.hash());
    });
  };
  while (!database.read_blocking(lacks_one)) {
    if (page.at_end) return false;
    query.after = page.next;
    page = link.post<JournalPage>(route::kJournal, query, kMaxPageBytes);
  }
  return true;
}

void Follower::follow(const std::stop_token& stop, const std::string& peer) const {
  const auto& [self, clock, database, journal, peers] = parts;
  ServerLink link = self.link_to(peer, stop);
  Backoff backoff(kLongestPeerWait);
  Random random = fresh_random();
  std::optional<PageTaker> taker;
  bool has_looked_ahead = false;
  while (!stop.stop_requested()) {
    const auto seen = peers.came_back(peer).mark();
    try {
      if (!taker) {
        prepare(link, stop);
        taker.emplace(parts, peer);
      }
      const JournalQuery query = taker->next_query();
      const Instant asked_at = clock.steady();
      auto page = link.post<JournalPage>(route::kJournal, query, kMaxPageBytes);
      peers.note_received(std::ssize(page.records));
      if (page.health) peers.note_health(peer, *page.health, asked_at);
      if (!page.at_end && !std::exchange(has_looked_ahead, true) &&
          !holds_any_that_we_lack(link, page)) {
        peers.note_nothing_to_return(peer);
      }
      const JournalPage heading{.at_end = page.at_end, .health = page.health};
      taker->take(std::move(page));
      backoff.succeed();
      if (peers.note_page_taken(peer, heading)) spdlog::info("following {}", peer);
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      const bool its_fault = dynamic_cast<const DatabaseError*>(&failure) == nullptr;
      if (peers.note_failure(peer, failure.what(), its_fault)) {
        spdlog::warn("cannot follow {}: {}", peer, failure.what());
      }
      taker.reset();
      backoff.fail(clock.steady(), random, requested_wait(failure));
      os::pause_for(kLeastPause, stop);
      peers.came_back(peer).wait(seen, backoff.remaining(clock.steady()), stop);
    }
  }
}

}  // namespace foldpost
