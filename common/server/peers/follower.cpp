#include "common/server/peers/follower.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/forward_pace.hpp"
#include "common/records/trust.hpp"
#include "common/server/journal/returned_tickets.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPageBytes = 16 * kMiB;
/// Even a peer that keeps calling us is not tried more often than this.
constexpr Duration kLeastPause = 250ms;

/// Checking signatures holds the writer up, so a long page takes several turns.
constexpr std::size_t kRecordsInTurn = 40;

/// Our own, which a restored server needs back, and those of the origins that we collect for. Other
/// tickets matter only once they have a receipt, and come with it.
std::vector<PublicKey> ticket_signers(const Directory& directory, const std::string& self) {
  std::vector<PublicKey> signers;
  for (const ServerEntry& server : directory.servers) {
    if (server.name != self && !server.is_collected_by(self)) continue;
    for (const ListedKey& listed : server.keys) signers.push_back(listed.key);
  }
  return signers;
}

std::optional<Cursor> saved_cursor(Transaction& tx, const std::string& peer) {
  return tx.row_as<Cursor>("SELECT position, chain FROM cursors WHERE peer = $1", peer);
}

void save_cursor(Transaction& tx, const std::string& peer, const Cursor& cursor,
                 std::optional<Time> their_time, Time our_time) {
  tx.execute(
      "INSERT INTO cursors VALUES ($1, $2, $3, $4, $5)"
      " ON CONFLICT (peer) DO UPDATE SET position = $2, chain = $3, their_time = $4, our_time = $5",
      peer, cursor.position, cursor.hash, their_time, our_time);
}

}  // namespace

void recall_clocks(Transaction& tx, Peers& peers) {
  tx.for_each<std::string, Time, Time>(
      std::bind_front(&Peers::recall_clock, &peers),
      "SELECT peer, their_time, our_time FROM cursors WHERE their_time IS NOT NULL");
}

// A record that fails stops the whole page. Skipping it would lose it for good if the fault is only
// that our directory is old.
void Follower::take_records(Transaction& tx, const std::string& peer,
                            std::span<const Envelope> records) const {
  const auto directory = self.directory.current();
  const auto ids = records | std::views::transform(ticket_of) | std::ranges::to<std::vector>();
  std::vector<TicketId> tickets;
  for (const auto& id : ids) {
    if (id) tickets.push_back(*id);
  }
  journal.read_ahead(tx, tickets);
  for (const auto& [record, id] : std::views::zip(records, ids)) {
    if (id ? journal.contains(tx, *id, record.hash()) : journal_table::contains(tx, record.hash()))
      continue;
    auto ticket = id.and_then([&](const TicketId& each) {
                      return journal.history(tx, each).ticket;
                    }).transform([](const Stored<Ticket>& stored) { return stored.record; });
    check_record(record, ticket ? &*ticket : nullptr, *directory);
    if (!journal.append(tx, record) || !directory->ever_had(self.name, record.signer)) continue;
    if (record.holds<Ticket>()) ticket = record.peek<Ticket>();
    if (ticket) returned_tickets::add(tx, *ticket, clock.now());
    if (peers.note_returning(peer)) {
      spdlog::warn("{} has records of ours that we lack, so our database is old: recovering", peer);
    }
  }
}

void Follower::take_page(const std::string& peer, const std::optional<Cursor>& after,
                         const JournalPage& page, Time came_at) const {
  const auto their_time = page.health.transform([](const PeerHealth& its) { return its.now; });
  std::span<const Envelope> left = page.records;
  std::optional<Cursor> own_end;
  for (bool is_last = false; !is_last;) {
    const auto turn = left.first(std::min(left.size(), kRecordsInTurn));
    left = left.subspan(turn.size());
    is_last = left.empty();
    database.transact_blocking([&](Transaction& tx) {
      // After a failover, the records between the two cursors would never be read.
      if (saved_cursor(tx, peer) != after ||
          (own_end && !journal_table::passes_through(tx, *own_end)))
        throw DatabaseError("our database went back in time");
      take_records(tx, peer, turn);
      if (!is_last) own_end = journal_table::end(tx);
      if (is_last && page.next) save_cursor(tx, peer, *page.next, their_time, came_at);
    });
  }
}

bool Follower::holds_any_that_we_lack(ServerLink& link, JournalPage page) const {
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
  ServerLink link = self.link_to(peer, stop);
  Backoff backoff(kLongestPeerWait);
  Random random = fresh_random();
  bool caught_up = false;
  bool has_looked_ahead = false;
  while (!stop.stop_requested()) {
    const auto seen = peers.came_back(peer).mark();
    try {
      const JournalQuery query{
          .after = database.query_blocking([&](Transaction& tx) { return saved_cursor(tx, peer); }),
          .only = {{Envelope::payload_type(Ticket::kRecord),
                    ticket_signers(*link.directory(), self.name)}},
          .wait = caught_up,
          .with_health = true};
      const Instant asked_at = clock.steady();
      const auto page = link.post<JournalPage>(route::kJournal, query, kMaxPageBytes);
      const Time came_at = clock.now();
      if (page.health) peers.note_health(peer, *page.health, asked_at);
      if (!page.at_end && !std::exchange(has_looked_ahead, true) &&
          !holds_any_that_we_lack(link, page)) {
        peers.note_nothing_to_return(peer);
      }
      if (page.next && page.next != query.after) take_page(peer, query.after, page, came_at);
      caught_up = page.at_end;
      backoff.succeed();
      if (peers.note_page_taken(peer, page)) spdlog::info("following {}", peer);
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      const bool its_fault = dynamic_cast<const DatabaseError*>(&failure) == nullptr;
      if (peers.note_failure(peer, failure.what(), its_fault)) {
        spdlog::warn("cannot follow {}: {}", peer, failure.what());
      }
      caught_up = false;
      backoff.fail(clock.steady(), random, requested_wait(failure));
      os::pause_for(kLeastPause, stop);
      peers.came_back(peer).wait(seen, backoff.remaining(clock.steady()), stop);
    }
  }
}

}  // namespace foldpost
