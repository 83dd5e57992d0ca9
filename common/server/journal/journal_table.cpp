#include "common/server/journal/journal_table.hpp"

#include "common/server/journal/donor_names.hpp"

namespace foldpost::journal_table {
namespace {

constexpr std::int64_t kEntriesInPage = 500;
constexpr std::size_t kPayloadBytesInPage = kMiB;

struct TicketRecord {
  TicketId ticket;
  Envelope record;
};

bool is_wanted(const Envelope& record, const JournalQuery& query) {
  const auto signers = query.only.find(record.type);
  return signers == query.only.end() || std::ranges::contains(signers->second, record.signer);
}

}  // namespace

Cursor next_cursor(const Cursor& last, const Hash& record) {
  return {.position = last.position + 1,
          .hash = sha256(std::string(last.hash.bytes()).append(record.bytes()))};
}

void insert(Transaction& tx, const Entry& entry, const Ticket* issued) {
  const Envelope& record = entry.record;
  constexpr Sql kAddSeal =
      "INSERT INTO seal_entries VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
  constexpr Sql kAddOther =
      "INSERT INTO journal VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
  tx.execute(record.holds<Seal>() ? kAddSeal : kAddOther, entry.cursor.position, entry.cursor.hash,
             entry.hash, record.type, record.signer, entry.ticket, Binary{record.payload},
             record.signature, entry.is_relayed,
             issued != nullptr ? std::optional(issued->origin) : std::nullopt,
             issued != nullptr ? std::optional(week_of(issued->issued_at)) : std::nullopt);
}

void remove(Transaction& tx, const std::vector<TicketId>& tickets) {
  tx.execute(R"sql(
      WITH sealed AS (
        DELETE FROM journal
        WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex'))) RETURNING position
      ), replaced AS (
        DELETE FROM journal WHERE type = 'application/vnd.foldpost.project-note+json'
        AND position < (SELECT max(position) FROM sealed)
        AND hash NOT IN (SELECT record FROM project_notes) RETURNING position)
      UPDATE journal_gaps
      SET removed = removed + (SELECT count(*) FROM sealed) + (SELECT count(*) FROM replaced))sql",
             tickets);
}

std::int64_t count_removed(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT removed FROM journal_gaps");
}

std::map<TicketId, Ticket> tickets(Transaction& tx, const std::vector<TicketId>& ids) {
  if (ids.empty()) return {};
  return {
      std::from_range,
      tx.rows<TicketId, Ticket>(
          "SELECT ticket, payload FROM journal WHERE type = 'application/vnd.foldpost.ticket+json'"
          " AND ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
          ids)};
}

std::vector<TicketId> ids_in_week(Transaction& tx, const std::string& origin, Week week,
                                  const TicketId& first, const TicketId& last,
                                  std::optional<std::int64_t> most) {
  return tx.column<TicketId>(
      "SELECT ticket FROM journal WHERE origin = $1 AND week = $2 AND ticket BETWEEN $3 AND $4"
      " ORDER BY ticket LIMIT $5",
      origin, week, first, last, most);
}

std::optional<Week> next_week(Transaction& tx, const std::string& origin, Week week) {
  return tx.value<std::optional<Week>>(
      "SELECT min(week) FROM journal WHERE origin = $1 AND week >= $2", origin, week);
}

std::vector<Ticket> tickets_between(Transaction& tx, const TicketId& first, const TicketId& last,
                                    std::int64_t most) {
  return tx.column<Ticket>(
      "SELECT payload FROM journal WHERE ticket BETWEEN $1 AND $2"
      " AND type = 'application/vnd.foldpost.ticket+json' ORDER BY ticket LIMIT $3",
      first, last, most);
}

std::vector<Envelope> about(Transaction& tx, const TicketId& id) {
  // If PostgreSQL could see the ticket, it would often plan this afresh each time.
  return tx.rows_as<Envelope>(
      "SELECT type, payload, signer, signature FROM journal WHERE ticket = (SELECT $1::bytea)", id);
}

Segment about_each(Transaction& tx, const std::vector<TicketId>& ids) {
  Segment found;
  for (const TicketId& id : ids) found[id];
  for (auto& [id, record] : tx.rows_as<TicketRecord>(
           "SELECT ticket, type, payload, signer, signature FROM journal"
           " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))"
           " ORDER BY position",
           ids)) {
    found.at(id).records.push_back(std::move(record));
  }
  return found;
}

std::set<Hash> those_held(Transaction& tx, const std::vector<Hash>& records) {
  return {std::from_range,
          tx.column<Hash>(
              "SELECT hash FROM whole_journal"
              " WHERE hash = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
              records)};
}

bool contains(Transaction& tx, const Hash& record) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM whole_journal WHERE hash = $1)", record);
}

Envelope get(Transaction& tx, const Hash& record) {
  auto found = tx.row_as<Envelope>(
      "SELECT type, payload, signer, signature FROM whole_journal WHERE hash = $1", record);
  if (!found) throw Error("the journal has no record {}", record);
  return *std::move(found);
}

Envelope at(Transaction& tx, std::int64_t position) {
  return tx
      .rows_as<Envelope>(
          "SELECT type, payload, signer, signature FROM whole_journal WHERE position = $1",
          position)
      .at(0);
}

std::vector<std::int64_t> positions_of(Transaction& tx, const std::string& type) {
  return tx.column<std::int64_t>(
      "SELECT position FROM journal WHERE ticket IS NULL AND type = $1 ORDER BY position", type);
}

std::optional<Envelope> ticket(Transaction& tx, const TicketId& id) {
  return tx.row_as<Envelope>(
      "SELECT type, payload, signer, signature FROM journal"
      " WHERE ticket = $1 AND type = 'application/vnd.foldpost.ticket+json'",
      id);
}

Envelope require_ticket(Transaction& tx, const TicketId& id) {
  auto found = ticket(tx, id);
  if (!found) throw Error("the journal has lost ticket {}", id);
  return *std::move(found);
}

std::int64_t count_losses(Transaction& tx, const PublicKey& signer) {
  return tx.value<std::int64_t>(
      "SELECT count(*) FROM journal"
      " WHERE type = 'application/vnd.foldpost.loss+json' AND signer = $1",
      signer);
}

std::int64_t count_about(Transaction& tx, const std::vector<TicketId>& ids) {
  return tx.value<std::int64_t>(
      "SELECT count(*) FROM journal WHERE ticket = ANY (ARRAY(SELECT "
      "decode(json_array_elements_text($1), 'hex')))",
      ids);
}

TicketHistory history(Transaction& tx, const TicketId& id) {
  TicketHistory found;
  for (const Envelope& record : about(tx, id)) found.add(record);
  return found;
}

std::map<TicketId, TicketHistory> histories(Transaction& tx, const std::vector<TicketId>& ids) {
  std::map<TicketId, TicketHistory> found;
  for (const auto& [id, record] : tx.rows_as<TicketRecord>(
           "SELECT ticket, type, payload, signer, signature FROM journal"
           " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))"
           " AND type <> $2",
           ids, Envelope::payload_type(Manifest::kRecord))) {
    found[id].add(record);
  }
  return found;
}

std::vector<Envelope> about_no_ticket(Transaction& tx) {
  return tx.rows_as<Envelope>(
      "SELECT type, payload, signer, signature FROM journal WHERE ticket IS NULL");
}

std::int64_t size(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT coalesce(max(position), 0) FROM whole_journal");
}

std::optional<Cursor> end(Transaction& tx) {
  return tx.row_as<Cursor>(
      "SELECT position, chain FROM whole_journal ORDER BY position DESC LIMIT 1");
}

bool passes_through(Transaction& tx, const Cursor& cursor) {
  return cursor.hash ==
         tx.find<Hash>("SELECT chain FROM whole_journal WHERE position = $1", cursor.position);
}

bool may_pass_through(Transaction& tx, const Cursor& cursor) {
  const auto chain =
      tx.find<Hash>("SELECT chain FROM whole_journal WHERE position = $1", cursor.position);
  return chain ? chain == cursor.hash : cursor.position < size(tx);
}

bool has_any_after(Transaction& tx, std::int64_t position, const PublicKey& signer) {
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM whole_journal WHERE position > $1 AND signer = $2)", position,
      signer);
}

std::vector<Entry> entries_after(Transaction& tx, std::int64_t position, bool is_brief) {
  return tx.rows_as<Entry>(R"sql(
      SELECT position, chain, hash, ticket, is_relayed, type,
        CASE WHEN $3 AND is_relayed THEN '' ELSE payload END, signer, signature
      FROM whole_journal WHERE position > $1 ORDER BY position LIMIT $2)sql",
                           position, kEntriesInPage, is_brief);
}

std::vector<Heading> headings_after(Transaction& tx, std::int64_t position,
                                    std::optional<std::int64_t> most) {
  return tx.rows_as<Heading>(
      "SELECT position, hash, type, ticket FROM whole_journal WHERE position > $1"
      " ORDER BY position LIMIT $2",
      position, most);
}

JournalPage page(Transaction& tx, const JournalQuery& query) {
  JournalPage page;
  if (query.after && passes_through(tx, *query.after)) page.next = query.after;
  std::set<TicketId> tickets_sent;
  std::vector<TicketId> tickets_due;
  std::vector<Envelope> entries;
  std::size_t bytes = 0;
  const bool is_brief = query.brief.value_or(false);
  for (Entry& entry : entries_after(tx, page.next.value_or(Cursor{}).position, is_brief)) {
    if (bytes > kPayloadBytesInPage) break;
    page.next = entry.cursor;
    if (!is_wanted(entry.record, query)) continue;
    if (is_brief && entry.is_relayed) {
      page.relayed.push_back(entry.hash);
      continue;
    }
    if (!is_brief && entry.ticket) {
      const TicketId ticket = *entry.ticket;
      if (tickets_sent.insert(ticket).second && !entry.record.holds<Ticket>())
        tickets_due.push_back(ticket);
    }
    bytes += entry.record.payload.size();
    entries.push_back(std::move(entry.record));
  }
  if (!tickets_due.empty()) {
    page.records = tx.rows_as<Envelope>(
        "SELECT type, payload, signer, signature FROM journal"
        " WHERE type = 'application/vnd.foldpost.ticket+json'"
        " AND ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
        tickets_due);
  }
  page.records.append_range(entries | std::views::as_rvalue);
  donor_names::attach(tx, page.records);
  page.at_end = page.next.value_or(Cursor{}).position == size(tx);
  return page;
}

}  // namespace foldpost::journal_table
