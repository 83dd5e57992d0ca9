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
  const auto last = tx.row<std::int64_t, Hash>(
      "SELECT position, chain FROM journal ORDER BY position DESC LIMIT 1");
  const Hash hash = record.hash();
  const Cursor place = next_cursor(last ? std::make_from_tuple<Cursor>(*last) : Cursor{}, hash);
  const auto ticket = ticket_of(record);
  const auto added = tx.execute(
      "INSERT INTO journal (position, chain, hash, type, signer, ticket, payload, signature)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
      place.position, place.hash, hash, record.type, record.signer, ticket, Binary{record.payload},
      record.signature);
  if (added == 0) return false;
  tx.after_commit([this] { grew_.raise(); });
  if (!ticket) registers::take(tx, record);

  const bool bears_on_credit = record.holds<Receipt>() || record.holds<Verdict>();
  if (!ticket || !(bears_on_credit || record.holds<Ticket>() || record.holds<Loss>())) return true;
  const TicketHistory known = history(tx, *ticket);
  if (bears_on_credit) update_ledger(tx, known);
  for (const Observer& observer : observers_) observer(tx, record, known);
  return true;
}

bool Journal::contains(Transaction& tx, const Hash& record) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM journal WHERE hash = $1)", record);
}

Envelope Journal::get(Transaction& tx, const Hash& record) {
  auto found =
      records(tx, "SELECT type, payload, signer, signature FROM journal WHERE hash = $1", record);
  if (found.empty()) throw Error("the journal has no record {}", record);
  return std::move(found.front());
}

std::optional<Envelope> Journal::ticket(Transaction& tx, const TicketId& id) {
  auto found = records(
      tx, "SELECT type, payload, signer, signature FROM journal WHERE ticket = $1 AND type = $2",
      id, Envelope::payload_type(Ticket::kRecord));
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
  TicketHistory history;
  for (auto& record :
       records(tx, "SELECT type, payload, signer, signature FROM journal WHERE ticket = $1", id)) {
    history.add(std::move(record));
  }
  return history;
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
  for (auto& [at, chain, hash, type, payload, signer, signature] :
       tx.rows<std::int64_t, Hash, Hash, std::string, Binary, PublicKey, Signature>(
           "SELECT position, chain, hash, type, payload, signer, signature FROM journal"
           " WHERE position > $1 ORDER BY position LIMIT $2",
           position, kEntriesInPage)) {
    entries.emplace_back(Cursor{.position = at, .hash = chain}, hash,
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
  std::size_t bytes = 0;
  for (Entry& entry : entries_after(tx, page.next.value_or(Cursor{}).position)) {
    if (bytes > kPayloadBytesInPage) break;
    page.next = entry.cursor;
    if (!is_wanted(entry.record, query)) continue;
    const auto id = ticket_of(entry.record);
    if (id && tickets_sent.insert(*id).second && !entry.record.holds<Ticket>()) {
      if (auto its_ticket = ticket(tx, *id)) page.records.push_back(*std::move(its_ticket));
    }
    bytes += entry.record.payload.size();
    page.records.push_back(std::move(entry.record));
  }
  page.at_end = page.next.value_or(Cursor{}).position == size(tx);
  return page;
}

}  // namespace foldpost
