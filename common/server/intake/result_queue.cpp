#include "common/server/intake/result_queue.hpp"

#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/journal/seals.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/project_disk.hpp"

namespace foldpost::result_queue {

namespace {

/// One that is put off for longer was put off by a wrong clock.
constexpr Duration kLongestPutOff = 2h;

/// Takes up to `bytes` off what a result and its project hold.
void shrink(Transaction& tx, const TicketId& ticket, std::optional<std::int64_t> bytes) {
  const auto row = tx.row<ProjectId, std::int64_t>(
      "SELECT project, least(bytes, $2) FROM results WHERE ticket = $1 AND bytes > 0", ticket,
      bytes);
  if (!row) return;
  const auto& [project, freed] = *row;
  tx.execute("UPDATE results SET bytes = bytes - $2 WHERE ticket = $1", ticket, freed);
  project_disk::add(tx, project, -freed);
}

}  // namespace

void add(Transaction& tx, const Ticket& ticket, const std::vector<FileRef>& files,
         const Signed<Receipt>& receipt, bool is_forwarded, Time now) {
  // A result whose retention has ended may come again.
  const auto added =
      tx.change(R"sql(
      INSERT INTO results (ticket, origin, manifest, receipt, accepted_at, forwarded, project, is_copy, bytes, is_late)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9,
        NOT EXISTS (SELECT FROM trajectories WHERE (project, run, clone) = ($7, $10, $11) AND gen <= $12))
      ON CONFLICT (ticket) DO UPDATE
      SET (manifest, receipt, accepted_at, forwarded, not_before, settled_at, removed_at, bytes)
        = ($3, $4, $5, $6, 0, NULL, NULL, $9)
      WHERE results.removed_at IS NOT NULL)sql",
                ticket.id, ticket.origin, receipt->manifest, receipt.hash(), now, is_forwarded,
                ticket.unit.project, receipt->is_copy.value_or(false), total_size(files),
                ticket.unit.run, ticket.unit.clone, ticket.unit.gen);
  if (added == 0) throw Error("ticket {} has a result here already", ticket.id);
  file_owners::claim(tx, ticket.id, files);
  project_disk::add(tx, ticket.unit.project, total_size(files));
}

void add_again(Transaction& tx, const Ticket& ticket, const Signed<Receipt>& own) {
  add(tx, ticket, files_to_hold(tx, own->manifest), own, false, own->accepted_at);
}

std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket) {
  return tx.find<Hash>("SELECT manifest FROM results WHERE ticket = $1 AND removed_at IS NULL",
                       ticket);
}

std::vector<std::string> archived_files(Transaction& tx, const TicketId& ticket) {
  return tx.column<std::string>("SELECT name FROM archived_files WHERE ticket = $1 ORDER BY name",
                                ticket);
}

std::vector<FileRef> files_to_hold(Transaction& tx, const Hash& manifest) {
  auto result = journal_table::get(tx, manifest).peek<Manifest>();
  const auto archived = archived_files(tx, result.ticket);
  std::erase_if(result.files,
                [&](const FileRef& file) { return std::ranges::contains(archived, file.name); });
  return std::move(result.files);
}

void note_only_state_came(Transaction& tx, const Manifest& manifest) {
  for (const FileRef& file : manifest.files | std::views::drop(1)) {
    tx.execute("INSERT INTO archived_files VALUES ($1, $2) ON CONFLICT DO NOTHING", manifest.ticket,
               file.name);
  }
}

std::vector<Parcel> oldest(Transaction& tx, const std::string& origin, Time now,
                           std::int64_t most) {
  return unsettled(tx, tx.column<TicketId>(R"sql(
      SELECT ticket FROM results
      WHERE origin = $1 AND settled_at IS NULL AND not_before NOT BETWEEN $2::bigint + 1 AND $3
      ORDER BY greatest(accepted_at, not_before) LIMIT $4)sql",
                                           origin, now, now + kLongestPutOff, most));
}

std::vector<Unjudged> next_of_each_project(Transaction& tx, Time now, std::int64_t most,
                                           const std::vector<TicketId>& except) {
  // It steps from one project to the next in the index, however long each one's queue is.
  // If PostgreSQL could see the limit, it would plan this afresh each time.
  return tx.rows_as<Unjudged>(R"sql(
      WITH RECURSIVE waiting (id) AS (
        SELECT ''::bytea
        UNION ALL SELECT (SELECT project FROM results WHERE settled_at IS NULL AND project > id ORDER BY project LIMIT 1)
        FROM waiting WHERE id IS NOT NULL)
      SELECT ticket, id FROM waiting, LATERAL (
        SELECT ticket FROM results
        WHERE project = id AND settled_at IS NULL AND not_before NOT BETWEEN $1::bigint + 1 AND $2
        AND ticket NOT IN (SELECT decode(json_array_elements_text($4), 'hex'))
        ORDER BY is_late, greatest(accepted_at, not_before) LIMIT (SELECT $3::bigint)) AS next)sql",
                              now, now + kLongestPutOff, most, except);
}

std::vector<Parcel> unsettled(Transaction& tx, const std::vector<TicketId>& tickets) {
  if (tickets.empty()) return {};
  struct Records {
    Envelope ticket;
    Envelope manifest;
    Envelope receipt;
  };
  const auto rows = tx.rows_as<Records>(R"sql(
      SELECT ticket.type, ticket.payload, ticket.signer, ticket.signature,
        manifest.type, manifest.payload, manifest.signer, manifest.signature,
        receipt.type, receipt.payload, receipt.signer, receipt.signature
      FROM json_array_elements_text($1) WITH ORDINALITY AS listed (id, turn),
      LATERAL (SELECT * FROM results WHERE ticket = decode(id, 'hex') AND num_nulls(settled_at) = 1 LIMIT 1) AS next,
      LATERAL (SELECT * FROM journal WHERE journal.ticket = next.ticket
        AND type = 'application/vnd.foldpost.ticket+json' LIMIT 1) AS ticket,
      LATERAL (SELECT * FROM journal WHERE hash = next.manifest LIMIT 1) AS manifest,
      LATERAL (SELECT * FROM journal WHERE hash = next.receipt LIMIT 1) AS receipt
      ORDER BY turn)sql",
                                        tickets);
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

bool settle_unless_recovering(Transaction& tx, const Ticket& ticket, Time now) {
  return tx.change(R"sql(
      UPDATE results SET settled_at = $2 WHERE ticket = $1 AND num_nulls(settled_at) = 1
      AND NOT EXISTS (SELECT FROM returned_tickets WHERE (project, run, clone) = ($3, $4, $5))
      AND NOT EXISTS (SELECT FROM seals WHERE is_awaited AND NOT is_pruned))sql",
                   ticket.id, now, ticket.unit.project, ticket.unit.run, ticket.unit.clone) == 1;
}

void drop(Transaction& tx, const Parcel& result) {
  shrink(tx, result.ticket->id, std::nullopt);
  tx.execute("DELETE FROM results WHERE ticket = $1", result.ticket->id);
  file_owners::release(tx, result.ticket->id, result.manifest->files);
}

std::vector<Settled> settled_between(Transaction& tx, const std::string& origin, Time after,
                                     Time before) {
  return tx.rows_as<Settled>(R"sql(
      SELECT ticket, manifest, settled_at, EXISTS (SELECT FROM units WHERE ticket = results.ticket)
      FROM results WHERE origin = $1 AND settled_at > $2 AND settled_at < $3 AND removed_at IS NULL
      ORDER BY settled_at FETCH FIRST 100 ROWS WITH TIES)sql",
                             origin, after, before);
}

void settle_again(Transaction& tx, const TicketId& ticket, Time now) {
  tx.execute("UPDATE results SET settled_at = $2 WHERE ticket = $1 AND num_nulls(settled_at) = 0",
             ticket, now);
}

void release(Transaction& tx, const TicketId& ticket, const std::vector<FileRef>& files, Time now) {
  shrink(tx, ticket, std::nullopt);
  tx.execute(
      "UPDATE results SET removed_at = $2, settled_at = coalesce(settled_at, $2) WHERE ticket = $1",
      ticket, now);
  file_owners::release(tx, ticket, files);
}

std::optional<FileRef> archive(Transaction& tx, const ChangeHeading& change,
                               const ResultFile& file) {
  const auto manifest = journal_table::history(tx, file.ticket).judged_manifest();
  const auto has_pruned_it = [&](const seals::Listed& listed) {
    return listed.is_pruned && listed.seal.origin == change.origin;
  };
  const bool is_pruned =
      !manifest && std::ranges::any_of(seals::that_may_hold(tx, file.ticket), has_pruned_it);
  if (is_pruned && file.sealed &&
      sealed_files::remove(tx, file.sealed->sha256, file.ticket.bytes())) {
    project_disk::add(tx, change.project.value_or(ProjectId()), -file.sealed->size);
    return file.sealed;
  }
  // A server that is recovering has yet to claim it, and must know not to.
  if (is_pruned && !returned_tickets::has(tx, file.ticket)) return std::nullopt;
  if (tx.change("INSERT INTO archived_files VALUES ($1, $2) ON CONFLICT DO NOTHING", file.ticket,
                file.name) == 0 ||
      !manifest)
    return std::nullopt;
  FileRef gone = require_file(journal_table::get(tx, *manifest).peek<Manifest>().files, file.name);
  // An empty frames file and an empty globals file are one and the same.
  if (!std::ranges::contains(files_to_hold(tx, *manifest), gone.sha256, &FileRef::sha256))
    file_owners::release(tx, file.ticket, {gone});
  shrink(tx, file.ticket, gone.size);
  return gone;
}

std::int64_t seal(Transaction& tx, const Segment& tickets) {
  std::vector<sealed_files::Claim> claims;
  for (const auto& [id, its] : tickets) {
    for (const FileRef& file : its.result_files()) claims.emplace_back(file.sha256, id);
  }
  file_owners::seal(tx, claims);
  return tx.value<std::int64_t>(R"sql(
      WITH gone AS (
        DELETE FROM results WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
        RETURNING is_copy)
      SELECT count(*) FROM gone WHERE NOT is_copy)sql",
                                ids_of(tickets));
}

void forget_archived(Transaction& tx, const std::vector<TicketId>& tickets) {
  tx.execute(R"sql(
      DELETE FROM archived_files WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
      AND NOT EXISTS (SELECT FROM returned_tickets WHERE ticket = archived_files.ticket))sql",
             tickets);
}

void for_each_archived(Transaction& tx, const std::function<void(ResultFile)>& visit) {
  tx.for_each<TicketId, std::string>(
      [&](const TicketId& ticket, std::string name) {
        visit({.ticket = ticket, .name = std::move(name)});
      },
      "SELECT ticket, name FROM archived_files");
}

std::int64_t count_all(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM results WHERE NOT is_copy");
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

void measure_all(Transaction& tx) {
  for (Binary after;;) {
    const auto rows = tx.rows<TicketId, Hash, ProjectId>(
        "SELECT ticket, manifest, project FROM results WHERE ticket > $1 AND removed_at IS NULL"
        " ORDER BY ticket LIMIT 1000",
        after);
    if (rows.empty()) return;
    std::map<ProjectId, std::int64_t> sums;
    for (const auto& [id, manifest, project] : rows) {
      const std::int64_t bytes = total_size(files_to_hold(tx, manifest));
      tx.execute("UPDATE results SET bytes = $2 WHERE ticket = $1", id, bytes);
      sums[project] += bytes;
      after.bytes = id.bytes();
    }
    for (const auto& [project, bytes] : sums) project_disk::add(tx, project, bytes);
  }
}

}  // namespace foldpost::result_queue
