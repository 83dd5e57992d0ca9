#include "common/server/journal/journal.hpp"

#include <set>

#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kEntriesInPage = 500;
constexpr std::size_t kPayloadBytesInPage = kMiB;

template <class... Parameters>
std::vector<Envelope> records(Transaction& tx, Sql sql, const Parameters&... parameters) {
  std::vector<Envelope> found;
  for (auto& [type, payload, signer, signature] :
       tx.rows<std::string, Binary, PublicKey, Signature>(sql, parameters...)) {
    found.emplace_back(std::move(type), std::move(payload.bytes), signer, signature);
  }
  return found;
}

/// All the records about one ticket.
struct TicketRecords {
  void add(const Hash& hash, Envelope record) {
    history.add(record);
    by_hash.emplace(hash, std::move(record));
  }

  std::map<Hash, Envelope> by_hash;
  TicketHistory history;
};

/// What the writer has read or added since its last commit. Nobody else can change it meanwhile.
struct Remembered {
  static constexpr std::size_t kMostTickets = 2000;

  std::optional<Cursor> end;
  std::map<TicketId, std::shared_ptr<TicketRecords>> tickets;
  /// The one last asked for.
  std::shared_ptr<TicketRecords> in_hand;
};

Remembered* remembered(Transaction& tx) {
  std::any* memory = tx.memory();
  if (memory == nullptr) return nullptr;
  return memory->has_value() ? std::any_cast<Remembered>(memory) : &memory->emplace<Remembered>();
}

std::shared_ptr<TicketRecords> records_about(Transaction& tx, const TicketId& id) {
  Remembered* memory = remembered(tx);
  if (memory != nullptr && memory->tickets.contains(id))
    return memory->in_hand = memory->tickets[id];
  auto found = std::make_shared<TicketRecords>();
  tx.for_each<Hash, std::string, Binary, PublicKey, Signature>(
      [&](const Hash& hash, std::string type, Binary payload, const PublicKey& signer,
          const Signature& signature) {
        found->add(hash, {.type = std::move(type),
                          .payload = std::move(payload.bytes),
                          .signer = signer,
                          .signature = signature});
      },
      "SELECT hash, type, payload, signer, signature FROM journal WHERE ticket = $1", id);
  if (memory == nullptr) return found;
  if (memory->tickets.size() >= Remembered::kMostTickets) memory->tickets.clear();
  return memory->in_hand = memory->tickets[id] = found;
}

const Envelope* find_in_hand(Transaction& tx, const Hash& record) {
  const Remembered* memory = remembered(tx);
  if (memory == nullptr || !memory->in_hand) return nullptr;
  const auto found = memory->in_hand->by_hash.find(record);
  return found != memory->in_hand->by_hash.end() ? &found->second : nullptr;
}

bool is_wanted(const Envelope& record, const JournalQuery& query) {
  const auto signers = query.only.find(record.type);
  return signers == query.only.end() || std::ranges::contains(signers->second, record.signer);
}

}  // namespace

Cursor Journal::next_cursor(const Cursor& last, const Hash& record) {
  return {.position = last.position + 1,
          .hash = sha256(std::string(last.hash.bytes()).append(record.bytes()))};
}

bool Journal::append(Transaction& tx, const Envelope& record) {
  Remembered* memory = remembered(tx);
  if (memory == nullptr) throw Error("only the writer may add to the journal");
  const Hash hash = record.hash();
  const auto ticket = ticket_of(record);
  const auto known = ticket ? records_about(tx, *ticket) : nullptr;
  if (known ? known->by_hash.contains(hash) || (record.holds<Ticket>() && known->history.ticket)
            : contains(tx, hash)) {
    return false;
  }
  if (!memory->end) tx.after_commit([this] { grew_.raise(); });
  const Cursor place =
      next_cursor(memory->end.or_else([&] { return end(tx); }).value_or(Cursor()), hash);
  memory->end = place;
  tx.execute(
      "INSERT INTO journal (position, chain, hash, type, signer, ticket, payload, signature)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
      place.position, place.hash, hash, record.type, record.signer, ticket, Binary{record.payload},
      record.signature);
  if (!known) {
    registers::take(tx, record);
    return true;
  }

  const auto entry_before = settle(known->history);
  known->add(hash, record);
  const bool bears_on_credit = record.holds<Receipt>() || record.holds<Verdict>();
  if (!bears_on_credit && !record.holds<Ticket>() && !record.holds<Loss>()) return true;
  if (bears_on_credit && settle(known->history) != entry_before) update_ledger(tx, known->history);
  for (const Observer& observer : observers_) observer(tx, record, known->history);
  return true;
}

void Journal::read_ahead(Transaction& tx, const std::vector<TicketId>& ids) {
  Remembered* memory = remembered(tx);
  if (memory == nullptr) return;
  std::map<TicketId, std::shared_ptr<TicketRecords>> found;
  for (const TicketId& id : ids) found[id] = std::make_shared<TicketRecords>();
  tx.for_each<TicketId, Hash, std::string, Binary, PublicKey, Signature>(
      [&](const TicketId& id, const Hash& hash, std::string type, Binary payload,
          const PublicKey& signer, const Signature& signature) {
        found.at(id)->add(hash, {.type = std::move(type),
                                 .payload = std::move(payload.bytes),
                                 .signer = signer,
                                 .signature = signature});
      },
      "SELECT ticket, hash, type, payload, signer, signature FROM journal"
      " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
      ids);
  memory->tickets.merge(found);
}

bool Journal::contains(Transaction& tx, const Hash& record) {
  return find_in_hand(tx, record) != nullptr ||
         tx.value<bool>("SELECT EXISTS (SELECT FROM journal WHERE hash = $1)", record);
}

bool Journal::contains(Transaction& tx, const TicketId& ticket, const Hash& record) {
  return records_about(tx, ticket)->by_hash.contains(record);
}

Envelope Journal::get(Transaction& tx, const Hash& record) {
  if (const Envelope* known = find_in_hand(tx, record)) return *known;
  auto found =
      records(tx, "SELECT type, payload, signer, signature FROM journal WHERE hash = $1", record);
  if (found.empty()) throw Error("the journal has no record {}", record);
  return std::move(found.front());
}

std::optional<Envelope> Journal::ticket(Transaction& tx, const TicketId& id) {
  auto found = records(tx,
                       "SELECT type, payload, signer, signature FROM journal"
                       " WHERE ticket = $1 AND type = 'application/vnd.foldpost.ticket+json'",
                       id);
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Envelope Journal::require_ticket(Transaction& tx, const TicketId& id) {
  auto found = ticket(tx, id);
  if (!found) throw Error("the journal has lost ticket {}", id);
  return *std::move(found);
}

std::int64_t Journal::count_losses(Transaction& tx, const PublicKey& signer) {
  return tx.value<std::int64_t>(
      "SELECT count(*) FROM journal"
      " WHERE type = 'application/vnd.foldpost.loss+json' AND signer = $1",
      signer);
}

TicketHistory Journal::history(Transaction& tx, const TicketId& id) {
  return records_about(tx, id)->history;
}

std::map<TicketId, TicketHistory> Journal::histories(Transaction& tx,
                                                     const std::vector<TicketId>& ids) {
  std::map<TicketId, TicketHistory> found;
  tx.for_each<TicketId, std::string, Binary, PublicKey, Signature>(
      [&](const TicketId& id, std::string type, Binary payload, const PublicKey& signer,
          const Signature& signature) {
        found[id].add({.type = std::move(type),
                       .payload = std::move(payload.bytes),
                       .signer = signer,
                       .signature = signature});
      },
      "SELECT ticket, type, payload, signer, signature FROM journal"
      " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))"
      " AND type <> $2",
      ids, Envelope::payload_type(Manifest::kRecord));
  return found;
}

std::vector<Envelope> Journal::about_no_ticket(Transaction& tx) {
  return records(tx, "SELECT type, payload, signer, signature FROM journal WHERE ticket IS NULL");
}

std::int64_t Journal::size(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT coalesce(max(position), 0) FROM journal");
}

std::optional<Cursor> Journal::end(Transaction& tx) {
  return tx
      .row<std::int64_t, Hash>("SELECT position, chain FROM journal ORDER BY position DESC LIMIT 1")
      .transform([](const auto& row) { return std::make_from_tuple<Cursor>(row); });
}

bool Journal::passes_through(Transaction& tx, const Cursor& cursor) {
  return cursor.hash ==
         tx.find<Hash>("SELECT chain FROM journal WHERE position = $1", cursor.position);
}

bool Journal::has_any_after(Transaction& tx, std::int64_t position, const PublicKey& signer) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM journal WHERE position > $1 AND signer = $2)",
                        position, signer);
}

std::vector<Journal::Entry> Journal::entries_after(Transaction& tx, std::int64_t position) {
  std::vector<Entry> entries;
  for (auto& [at, chain, hash, ticket, type, payload, signer, signature] :
       tx.rows<std::int64_t, Hash, Hash, std::optional<TicketId>, std::string, Binary, PublicKey,
               Signature>(
           "SELECT position, chain, hash, ticket, type, payload, signer, signature FROM journal"
           " WHERE position > $1 ORDER BY position LIMIT $2",
           position, kEntriesInPage)) {
    entries.emplace_back(Cursor{.position = at, .hash = chain}, hash, ticket,
                         Envelope{.type = std::move(type),
                                  .payload = std::move(payload.bytes),
                                  .signer = signer,
                                  .signature = signature});
  }
  return entries;
}

JournalPage Journal::page(Transaction& tx, const JournalQuery& query) {
  JournalPage page;
  if (query.after && passes_through(tx, *query.after)) page.next = query.after;
  std::set<TicketId> tickets_sent;
  std::vector<TicketId> tickets_due;
  std::vector<Envelope> entries;
  std::size_t bytes = 0;
  for (Entry& entry : entries_after(tx, page.next.value_or(Cursor{}).position)) {
    if (bytes > kPayloadBytesInPage) break;
    page.next = entry.cursor;
    if (!is_wanted(entry.record, query)) continue;
    if (entry.ticket && tickets_sent.insert(*entry.ticket).second &&
        !entry.record.holds<Ticket>()) {
      tickets_due.push_back(*entry.ticket);
    }
    bytes += entry.record.payload.size();
    entries.push_back(std::move(entry.record));
  }
  if (!tickets_due.empty()) {
    page.records =
        records(tx,
                "SELECT type, payload, signer, signature FROM journal"
                " WHERE type = 'application/vnd.foldpost.ticket+json'"
                " AND ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
                tickets_due);
  }
  page.records.append_range(entries | std::views::as_rvalue);
  page.at_end = page.next.value_or(Cursor{}).position == size(tx);
  return page;
}

}  // namespace foldpost
