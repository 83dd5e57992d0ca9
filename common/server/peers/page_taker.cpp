#include "common/server/peers/page_taker.hpp"

#include <spdlog/spdlog.h>

#include "common/records/trust.hpp"
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/journal/seals.hpp"

namespace foldpost {
namespace {

/// For a record to come from the server that had it first.
constexpr Duration kTimeToComeDirectly = 2s;
/// So that other writes get their turns.
constexpr std::size_t kRecordsInTurn = 100;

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

std::vector<TicketId> tickets_of(std::span<const Envelope> records) {
  std::vector<TicketId> ids;
  for (const Envelope& record : records) {
    if (const auto id = ticket_of(record)) ids.push_back(*id);
  }
  return ids;
}

/// A record that fails stops the whole page, as the fault may be only that our directory is old.
/// But after a leak of the root key, a peer may have records of servers that the thief had added.
bool is_sound(const Envelope& record, const Ticket* ticket,
              const Signed<Directory>& directory) try {
  check_record(record, ticket, *directory);
  return true;
} catch (const BadInput& fault) {
  if (RootHistory(directory).recoveries == 0) throw;
  spdlog::warn("leaving out the record {}: {}", record.hash(), fault.what());
  return false;
}

/// Of a receipt, a verdict, a refusal or a loss.
struct AboutManifest {
  std::optional<Hash> manifest;
};

}  // namespace

void recall_clocks(Transaction& tx, Peers& peers) {
  tx.for_each<std::string, Time, Time>(
      std::bind_front(&Peers::recall_clock, &peers),
      "SELECT peer, their_time, our_time FROM cursors WHERE their_time IS NOT NULL");
}

PageTaker::PageTaker(const Parts& parts, std::string peer)
    : parts_(parts),
      peer_(std::move(peer)),
      saved_(
          parts.database.query_blocking([&](Transaction& tx) { return saved_cursor(tx, peer_); })),
      read_to_(saved_) {}

JournalQuery PageTaker::next_query() {
  const auto saved =
      parts_.database.query_blocking([&](Transaction& tx) { return saved_cursor(tx, peer_); });
  const bool is_overdue =
      !pending_.empty() && parts_.clock.steady() - pending_.front().came_at > kTimeToComeDirectly;
  // After a failover our database may be an older one.
  if (is_overdue || saved != saved_) {
    pending_.clear();
    read_to_ = saved_ = saved;
    is_brief_ = is_at_end_ = false;
  }
  return {.after = read_to_,
          .wait = is_at_end_,
          .with_health = true,
          .brief = is_brief_,
          .wait_briefly = !pending_.empty()};
}

PageTaker::Holdings PageTaker::read_holdings(Transaction& tx) const {
  std::vector<Hash> hashes;
  std::vector<TicketId> ids;
  std::vector<Ticket> brought;
  for (const Pending& page : pending_) {
    hashes.append_range(page.relayed);
    for (const Envelope& record : page.records) {
      hashes.push_back(record.hash());
      if (record.holds<Ticket>()) {
        brought.push_back(record.peek<Ticket>());
      } else if (const auto id = ticket_of(record)) {
        ids.push_back(*id);
      }
    }
  }
  Holdings held{.end = journal_table::end(tx),
                .records = journal_table::those_held(tx, hashes),
                .tickets = journal_table::tickets(tx, ids)};
  const Week last_sealed = brought.empty() ? 0 : seals::last_week(tx);
  for (const Ticket& ticket : brought) {
    if (week_of(ticket.issued_at) <= last_sealed && !seals::covering(tx, ticket).empty())
      held.sealed.insert(ticket.id);
  }
  return held;
}

bool PageTaker::must_wait(const Envelope& record, const Holdings& held,
                          const std::set<Hash>& awaited) const {
  const auto id = ticket_of(record);
  if (!is_brief_ || !id || record.holds<Ticket>()) return false;
  return !held.tickets.contains(*id) ||
         (!awaited.empty() &&
          awaited.contains(decode<AboutManifest>(record.payload).manifest.value_or(Hash())));
}

const Ticket* PageTaker::Holdings::ticket(const std::optional<TicketId>& id) const {
  const auto found = id ? tickets.find(*id) : tickets.end();
  return found != tickets.end() ? &found->second : nullptr;
}

PageTaker::Verified PageTaker::verify(Holdings& held) {
  const auto directory = parts_.self.directory.current();
  Verified verified;
  std::set<Hash> awaited;
  for (Pending& page : pending_) {
    std::erase_if(page.relayed, [&](const Hash& hash) { return held.records.contains(hash); });
    awaited.insert_range(page.relayed);
    for (Envelope& record : std::exchange(page.records, {})) {
      if (auto name = donor_names::brought_by(record)) verified.names.push_back(*std::move(name));
      record.donor_name.reset();
      const auto id = ticket_of(record);
      if (held.records.contains(record.hash()) || (id && held.sealed.contains(*id))) continue;
      if (must_wait(record, held, awaited)) {
        page.records.push_back(std::move(record));
        continue;
      }
      if (!is_sound(record, held.ticket(id), directory)) continue;
      if (id && record.holds<Ticket>()) held.tickets.try_emplace(*id, record.peek<Ticket>());
      verified.records.push_back(std::move(record));
    }
  }
  return verified;
}

void PageTaker::store(Transaction& tx, std::span<const Envelope> records) const {
  if (records.empty()) return;
  const auto& [self, clock, database, journal, peers] = parts_;
  const auto directory = self.directory.current();
  journal.read_ahead(tx, tickets_of(records));
  for (const Envelope& record : records) {
    if (!journal.append(tx, record, Journal::Source::peer) ||
        !directory->ever_had(self.name, record.signer))
      continue;
    const auto ticket = ticket_of(record).and_then(
        [&](const TicketId& id) { return journal.history(tx, id).ticket; });
    if (ticket) returned_tickets::add(tx, ticket->record, clock.now());
    if (peers.note_returning(peer_))
      spdlog::warn("{} has records of ours that we lack, so our database is old: recovering",
                   peer_);
  }
}

void PageTaker::store_pending(std::optional<Time> their_time, Time came_at) {
  Holdings held =
      parts_.database.query_blocking([&](Transaction& tx) { return read_holdings(tx); });
  Verified verified = verify(held);
  std::optional<Cursor> whole_to = saved_;
  for (; !pending_.empty() && pending_.front().records.empty() && pending_.front().relayed.empty();
       pending_.pop_front())
    whole_to = pending_.front().end;
  for (std::span<const Envelope> left = verified.records;
       !left.empty() || !verified.names.empty() || whole_to != saved_;) {
    const auto turn = left.first(std::min(left.size(), kRecordsInTurn));
    left = left.subspan(turn.size());
    parts_.database.transact_blocking([&](Transaction& tx) {
      // After a failover, records that we took to be here would never be read.
      if (saved_cursor(tx, peer_) != saved_ ||
          (held.end && !journal_table::passes_through(tx, *held.end)))
        throw DatabaseError("our database went back in time");
      donor_names::add(tx, std::exchange(verified.names, {}));
      store(tx, turn);
      if (!left.empty()) held.end = journal_table::end(tx);
      if (left.empty() && whole_to) save_cursor(tx, peer_, *whole_to, their_time, came_at);
    });
    if (left.empty()) saved_ = whole_to;
  }
}

void PageTaker::take(JournalPage page) {
  const auto their_time = page.health.transform([](const PeerHealth& its) { return its.now; });
  const Time came_at = parts_.clock.now();
  if (page.next && page.next != read_to_) {
    pending_.emplace_back(*page.next, parts_.clock.steady(), std::move(page.records),
                          std::move(page.relayed));
    read_to_ = page.next;
  }
  if (!pending_.empty()) store_pending(their_time, came_at);
  is_at_end_ = page.at_end;
  is_brief_ |= page.at_end;
}

}  // namespace foldpost
