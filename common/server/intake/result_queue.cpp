#include "common/server/intake/result_queue.hpp"

#include "common/server/journal/journal_table.hpp"
#include "common/server/store/file_owners.hpp"

namespace foldpost::result_queue {
void add(Transaction& tx, const Parcel& result, const Signed<Receipt>& receipt, Time now) {
  const Ticket& ticket = *result.ticket;
  // A result whose retention has ended may come again.
  const auto added = tx.change(R"sql(
      INSERT INTO results (ticket, origin, manifest, receipt, accepted_at, forwarded, project)
      VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (ticket) DO UPDATE
      SET (manifest, receipt, accepted_at, forwarded, not_before, settled_at, removed_at)
        = ($3, $4, $5, $6, 0, NULL, NULL)
      WHERE results.removed_at IS NOT NULL)sql",
                               ticket.id, ticket.origin, receipt->manifest, receipt.hash(), now,
                               result.receipt.has_value(), ticket.unit.project);
  if (added == 0) throw Error("ticket {} has a result here already", ticket.id);
  file_owners::claim(tx, ticket.id, result.manifest->files);
}

void add_again(Transaction& tx, const TicketHistory& history, const std::string& server) {
  const auto* own = history.receipt_by(server);
  if (own == nullptr || !history.ticket) throw Error("the journal has lost a receipt of ours");
  add(tx,
      {.ticket = Signed<Ticket>::verify(history.ticket->envelope),
       .manifest = Signed<Manifest>::verify(journal_table::get(tx, own->record.manifest))},
      Signed<Receipt>::verify(own->envelope), own->record.accepted_at);
}

std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket) {
  return tx.find<Hash>("SELECT manifest FROM results WHERE ticket = $1 AND removed_at IS NULL",
                       ticket);
}

std::vector<std::string> archived_files(Transaction& tx, const TicketId& ticket) {
  return tx.column<std::string>("SELECT name FROM archived_files WHERE ticket = $1 ORDER BY name",
                                ticket);
}

std::vector<Parcel> oldest(Transaction& tx, const std::string& origin, Time now, std::int64_t most,
                           const std::vector<ProjectId>& except) {
  struct Records {
    Envelope ticket;
    Envelope manifest;
    Envelope receipt;
  };
  const auto rows = tx.rows_as<Records>(R"sql(
      SELECT ticket.type, ticket.payload, ticket.signer, ticket.signature,
        manifest.type, manifest.payload, manifest.signer, manifest.signature,
        receipt.type, receipt.payload, receipt.signer, receipt.signature
      FROM (SELECT *, greatest(accepted_at, not_before) AS turn FROM results
        WHERE origin = $1 AND settled_at IS NULL AND not_before <= $2
        AND project <> ALL (ARRAY(SELECT decode(json_array_elements_text($4), 'hex')))
        ORDER BY greatest(accepted_at, not_before) LIMIT $3) AS next,
      LATERAL (SELECT * FROM journal WHERE journal.ticket = next.ticket
        AND type = 'application/vnd.foldpost.ticket+json' LIMIT 1) AS ticket,
      LATERAL (SELECT * FROM journal WHERE hash = next.manifest LIMIT 1) AS manifest,
      LATERAL (SELECT * FROM journal WHERE hash = next.receipt LIMIT 1) AS receipt
      ORDER BY turn)sql",
                                        origin, now, most, except);
  std::vector<Parcel> results;
  results.reserve(rows.size());
  for (const auto& [ticket, manifest, receipt] : rows) {
    results.emplace_back(Signed<Ticket>::recall(ticket), Signed<Manifest>::recall(manifest),
                         Signed<Receipt>::recall(receipt));
  }
  return results;
}

void put_off(Transaction& tx, const TicketId& ticket, Time until) {
  tx.execute("UPDATE results SET not_before = $2 WHERE ticket = $1", ticket, until);
}

void note_check_failure(Transaction& tx, const TicketId& ticket, const std::string& reason) {
  tx.execute("UPDATE results SET check_failure = $2 WHERE ticket = $1", ticket, reason);
}

bool settle(Transaction& tx, const TicketId& ticket, Time now) {
  // With IS NULL, PostgreSQL could choose to read the index of the whole queue.
  return tx.change(
             "UPDATE results SET settled_at = $2 WHERE ticket = $1 AND num_nulls(settled_at) = 1",
             ticket, now) == 1;
}

void drop(Transaction& tx, const Parcel& result) {
  tx.execute("DELETE FROM results WHERE ticket = $1", result.ticket->id);
  file_owners::release(tx, result.ticket->id, result.manifest->files);
}

std::vector<std::tuple<TicketId, Hash>> settled_before(Transaction& tx, const std::string& origin,
                                                       Time moment) {
  return tx.rows<TicketId, Hash>(
      "SELECT ticket, manifest FROM results"
      " WHERE origin = $1 AND settled_at < $2 AND removed_at IS NULL LIMIT 100",
      origin, moment);
}

std::vector<Settled> settled_between(Transaction& tx, const std::string& origin, Time after,
                                     Time before) {
  return tx.rows_as<Settled>(R"sql(
      SELECT ticket, manifest, settled_at, EXISTS (SELECT FROM units WHERE ticket = results.ticket)
      FROM results WHERE origin = $1 AND settled_at > $2 AND settled_at < $3 AND removed_at IS NULL
      ORDER BY settled_at FETCH FIRST 100 ROWS WITH TIES)sql",
                             origin, after, before);
}

void queue_again(Transaction& tx, const TicketId& ticket) {
  tx.execute("UPDATE results SET settled_at = NULL WHERE ticket = $1", ticket);
}

void release(Transaction& tx, const TicketId& ticket, const std::vector<FileRef>& files, Time now) {
  tx.execute("UPDATE results SET removed_at = $2 WHERE ticket = $1", ticket, now);
  file_owners::release(tx, ticket, files);
}

bool archive_file(Transaction& tx, const TicketId& ticket, const std::string& name) {
  return tx.change("INSERT INTO archived_files VALUES ($1, $2) ON CONFLICT DO NOTHING", ticket,
                   name) > 0;
}

std::int64_t count_all(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM results");
}

std::int64_t count_waiting(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM results WHERE settled_at IS NULL");
}

Unchecked unchecked(Transaction& tx) {
  return tx
      .rows_as<Unchecked>(
          "SELECT count(check_failure), min(check_failure) FROM results WHERE settled_at IS NULL")
      .at(0);
}

Backlog backlog(Transaction& tx, const Directory& directory) {
  std::vector<std::string> retired;
  for (const ServerEntry& server : directory.servers) {
    if (server.retired()) retired.push_back(server.name);
  }
  return tx
      .rows_as<Backlog>(
          "SELECT count(*), min(accepted_at) FROM results WHERE settled_at IS NULL"
          " AND origin <> ALL (ARRAY(SELECT json_array_elements_text($1)))",
          retired)
      .at(0);
}

std::int64_t count_forwards_waiting(Transaction& tx, const std::string& origin) {
  return tx.value<std::int64_t>(
      "SELECT count(*) FROM results"
      " WHERE origin = $1 AND forwarded AND settled_at IS NULL AND not_before = 0",
      origin);
}

void claim_all_files(Transaction& tx) {
  for (Binary after;;) {
    const auto rows = tx.rows<TicketId, Hash>(
        "SELECT ticket, manifest FROM results WHERE ticket > $1 ORDER BY ticket LIMIT 1000", after);
    if (rows.empty()) return;
    for (const auto& [id, manifest] : rows) {
      file_owners::claim(tx, id, journal_table::get(tx, manifest).peek<Manifest>().files);
      after.bytes = id.bytes();
    }
  }
}

}  // namespace foldpost::result_queue
