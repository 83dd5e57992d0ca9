#include "collection_server/sealed_copies.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/second_copy.hpp"
#include "common/net/http_error.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/removed_projects.hpp"

namespace foldpost {
namespace sealed_copies {

void want(Transaction& tx, const seals::Listed& listed) {
  tx.execute(
      "INSERT INTO sealed_copies VALUES ($1, $2, $3, 'wanted') ON CONFLICT (seal) DO UPDATE SET "
      "state = 'wanted'",
      listed.position, listed.seal.origin, listed.seal.accepted_by);
}

void look_again(Transaction& tx, const std::string& origin) {
  tx.execute(
      "UPDATE sealed_copies SET state = 'wanted', not_before = 0 WHERE origin = $1 AND state <> "
      "'spare'",
      origin);
}

void make_spare(Transaction& tx, const std::string& origin, Time moment) {
  tx.execute(
      "UPDATE sealed_copies SET state = 'spare', not_before = 0 WHERE origin = $1 AND accepted_by "
      "< $2",
      origin, moment);
}

Kept count(Transaction& tx) {
  return tx
      .rows_as<Kept>("SELECT coalesce(sum(results), 0), coalesce(sum(bytes), 0) FROM sealed_copies")
      .at(0);
}

}  // namespace sealed_copies

namespace {

/// A file that the origin has archived is never found, so the search must be rare.
constexpr Duration kSeekSealedCopiesEvery = 24h;

/// What is to become of one seal's files.
struct CopyChanges {
  std::vector<std::pair<TicketId, FileRef>> to_fetch;
  std::vector<std::pair<TicketId, FileRef>> to_drop;
  std::set<TicketId> results;
  std::int64_t bytes = 0;

  void add(const TicketId& id, const std::vector<FileRef>& held,
           const std::vector<FileRef>& wanted) {
    const auto has = [](const std::vector<FileRef>& files, const FileRef& file) {
      return std::ranges::contains(files, file.sha256, &FileRef::sha256);
    };
    for (const FileRef& file : held)
      has(wanted, file) ? keep(id, file) : void(to_drop.emplace_back(id, file));
    for (const FileRef& file : wanted) {
      if (!has(held, file)) to_fetch.emplace_back(id, file);
    }
  }
  void keep(const TicketId& id, const FileRef& file) {
    if (file.size > 0) results.insert(id);
    bytes += file.size;
  }
};

}  // namespace

bool SealedCopier::is_ours_to_keep(Transaction& tx, const TicketHistory& history,
                                   const Ticket& ticket) const {
  const auto directory = files.self.directory.current();
  const std::string& name = files.self.name;
  return should_keep_copy(history, name, *directory) &&
         !removed_projects::has(tx, ticket.unit.project) &&
         (history.receipt_by(name) != nullptr ||
          turn_to_copy(ticket.id, name, collectors_of(*directory, ticket.origin)) == 0);
}

std::vector<FileRef> SealedCopier::wanted_files(Transaction& tx, const TicketRecords& unit,
                                                const std::vector<FileRef>& held, Aim aim) const {
  const TicketHistory history = unit.history();
  if (aim == Aim::keep && is_ours_to_keep(tx, history, unit.ticket()))
    return unit.manifest(history.judged_manifest().value_or(Hash())).value_or(Manifest()).files;
  // What an origin has given up as lost may be the only copy of a good result.
  return history.lost_by(unit.ticket().origin) ? held : std::vector<FileRef>();
}

bool SealedCopier::tend(Sql sql, const std::string& origin, Aim unless_spare,
                        const std::stop_token& stop) const {
  const Time now = clock.now();
  const auto due = database.query_blocking(
      [&](Transaction& tx) { return tx.row<std::int64_t, std::string>(sql, origin, now); });
  if (!due) return false;
  const auto& [position, state] = *due;
  const Aim aim = state == "spare" ? Aim::drop : unless_spare;
  std::shared_ptr<const Segment> segment;
  try {
    segment = segments.open(
        database.query_blocking([&](Transaction& tx) { return seals::get(tx, position).seal; }));
  } catch (const HttpError& failure) {
    spdlog::warn("cannot see to some old results' copies: {}", failure.what());
    database.transact_blocking([&](Transaction& tx) {
      tx.execute(
          "UPDATE sealed_copies SET not_before = $2, state = replace(state, 'kept', 'wanted') "
          "WHERE seal = $1",
          position, now + 1h);
    });
    return true;
  }
  CopyChanges changes;
  database.read_blocking([&](Transaction& tx) {
    for (const auto& [id, its] : *segment) {
      const auto held = sealed_files::held_by(tx, id, its.result_files());
      changes.add(id, held, wanted_files(tx, its, held, aim));
    }
  });
  const BlobStore::Mark mark = files.blobs.mark();
  FileFetcher fetcher(files, stop);
  const auto lacking = std::erase_if(changes.to_fetch, [&](const auto& each) {
    return !room.fits(each.second.size) || !fetcher.fetch_all({each.second}, {origin});
  });
  if (stop.stop_requested()) return false;
  const bool is_whole = aim == Aim::keep && lacking == 0;
  database.transact_blocking([&](Transaction& tx) {
    if (files.blobs.may_have_removed({std::from_range, std::views::values(changes.to_fetch)}, mark))
      return;
    for (const auto& [id, file] : changes.to_drop) file_owners::release(tx, id, {file});
    for (const auto& [id, file] : changes.to_fetch) {
      sealed_files::add(tx, {sealed_files::Claim(file.sha256, id)});
      changes.keep(id, file);
    }
    // A backup may have made it spare meanwhile.
    tx.execute(
        "UPDATE sealed_copies SET results = $2, bytes = $3, state = CASE WHEN state = 'spare' THEN "
        "state ELSE $4 END,"
        " not_before = CASE WHEN state = 'spare' THEN 0 ELSE $5::bigint END WHERE seal = $1",
        position, std::ssize(changes.results), changes.bytes, is_whole ? "kept" : "wanted",
        now + kSeekSealedCopiesEvery);
    if (aim == Aim::drop || (is_whole && changes.results.empty()))
      tx.execute("DELETE FROM sealed_copies WHERE seal = $1", position);
  });
  const std::vector dropped(std::from_range, std::views::values(changes.to_drop));
  file_owners::remove_unowned(database, files.blobs, dropped);
  room.add_kept(-total_size(dropped));
  return true;
}

bool SealedCopier::tend_one(const std::string& origin, const std::stop_token& stop) const {
  return tend(
      "SELECT seal, state FROM sealed_copies"
      " WHERE origin = $1 AND state IN ('wanted', 'spare') AND not_before <= $2 ORDER BY state "
      "LIMIT 1",
      origin, Aim::keep, stop);
}

bool SealedCopier::evict_one(const std::string& origin, const std::stop_token& stop) const {
  return tend(
      "SELECT seal, state FROM sealed_copies"
      " WHERE origin = $1 AND (state = 'kept' OR not_before <= $2) AND bytes > 0 ORDER BY seal "
      "LIMIT 1",
      origin, Aim::evict, stop);
}

}  // namespace foldpost
