#include "work_server/sealing/sealer.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/second_copy.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

/// A larger segment packs a little better, but takes longer to prune and to read one ticket from.
constexpr std::int64_t kTicketsInSegment = 500;
constexpr Duration kLookForOldTicketsEvery = 2s;

const TicketId& highest_id() {
  static const auto highest = TicketId::from_bytes(std::string(TicketId::kSize, '\xff'));
  return highest;
}

/// Their results wait for a verdict or for clean-up, or were used only lately.
std::set<TicketId> those_in_hand(Transaction& tx, const std::vector<TicketId>& ids, Time now) {
  return {std::from_range, tx.column<TicketId>(R"sql(
      SELECT ticket FROM results WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
      AND removed_at IS NULL AND (coalesce(settled_at, $2) >= $2 OR NOT EXISTS (SELECT FROM units WHERE ticket = results.ticket)))sql",
                                               ids, now - trajectories::kLeastAgeToSeal)};
}

bool can_change_no_more(const TicketHistory& history, const Directory& directory, Time now) {
  if (!history.ticket) return false;
  if (history.verdict() != nullptr) return true;
  const Ticket& ticket = history.ticket->record;
  const auto is_on_its_way = [&](const Stored<Receipt>& receipt) {
    const ServerEntry* holder = directory.find(receipt->server);
    return holder != nullptr && !holder->retired() && !history.lost_by(receipt->server);
  };
  return now > ticket.issued_at + ticket.deadline + trajectories::kLeastAgeToSeal &&
         std::ranges::none_of(history.receipts, is_on_its_way);
}

std::int64_t count_records(const Segment& segment) {
  std::int64_t records = 0;
  for (const TicketRecords& its : std::views::values(segment)) records += std::ssize(its.records);
  return records;
}

}  // namespace

std::optional<Time> Sealer::time_to_seal_by() const {
  Peers& peers = pruner.peers;
  const auto is_followed = [&](const std::string& name) {
    return peers.contact(name).followed_to_end;
  };
  if (pruner.self.is_retired() || !peers.agree_that_we_lack_nothing() ||
      !std::ranges::all_of(collectors_of(*pruner.self.directory.current(), pruner.self.name),
                           is_followed))
    return std::nullopt;
  Time earliest = pruner.clock.now();
  for (const std::string& peer : peers.reached()) {
    const auto theirs = peers.time_at(peer);
    if (!theirs) return std::nullopt;
    earliest = std::min(earliest, *theirs);
  }
  return earliest;
}

Sealer::Run Sealer::read_run(Transaction& tx, Week week, const std::optional<TicketId>& after,
                             Time now) const {
  const std::string& name = pruner.self.name;
  auto ids = journal_table::ids_in_week(tx, name, week, after.value_or(TicketId()), highest_id(),
                                        kTicketsInSegment);
  if (after) std::erase(ids, *after);
  if (ids.empty() || returned_tickets::count(tx) > 0) return {};
  // Seals must not overlap.
  const auto others = seals::overlapping(tx, name, week, ids.front(), ids.back());
  const auto in_hand = those_in_hand(tx, ids, now);
  auto energy_checks = trajectories::energy_checks(tx, ids);
  const auto directory = pruner.self.directory.current();
  Run run;
  for (auto& [id, its] : journal_table::about_each(tx, ids)) {
    if (run.looked_to && !others.empty() && id > others.front().seal.first) break;
    run.looked_to = id;
    if (in_hand.contains(id) || !can_change_no_more(its.history(), *directory, now)) {
      if (run.tickets.empty()) continue;
      break;
    }
    its.energy_checked = energy_checks[id];
    run.tickets[id] = std::move(its);
  }
  return run;
}

void Sealer::seal(const Segment& tickets, const std::stop_token& stop) const {
  const Identity& self = pruner.self;
  const std::string bytes = encode_segment(tickets);
  const auto record = Signed<Seal>::sign(seal_of(tickets, bytes), self.key);
  const FileRef& file = record->segment;
  // Two disks have it before any server drops a record.
  for (const std::string& keeper : segment_keepers(*self.directory.current(), self.name)) {
    if (keeper != self.name)
      self.link_to(keeper, stop)
          .send({.method = "PUT",
                 .target = fmt::format(route::kSegment, file.sha256),
                 .body = bytes});
  }
  const BlobStore::Mark mark = blobs.mark();
  const os::ScratchFolder folder(scratch);
  disk.open(folder.path() / "segment", os::Readers::anyone)->append(bytes);
  blobs.commit(folder.path() / "segment", file.sha256);
  pruner.database.transact_blocking([&](Transaction& tx) {
    const auto ids =
        journal_table::ids_in_week(tx, self.name, record->week, record->first, record->last, {});
    if (ids != ids_of(tickets) || journal_table::count_about(tx, ids) != count_records(tickets) ||
        blobs.may_have_removed({file}, mark))
      return;
    pruner.journal.append(tx, record.envelope());
    file_owners::claim(tx, file.sha256, {file});
    pruner.prune(tx, seals::get(tx, pruner.journal.end(tx)), tickets, tickets);
  });
}

void Sealer::seal_all_due(const std::stop_token& stop) const {
  const auto first_from = [&](Week week) {
    return pruner.database.query_blocking(
        [&](Transaction& tx) { return journal_table::next_week(tx, pruner.self.name, week); });
  };
  std::optional<TicketId> after;
  for (auto week = first_from(0); week && !stop.stop_requested();) {
    const auto now = time_to_seal_by();
    if (!now || *week > last_week_before(*now, pruner.history)) return;
    const Run run = pruner.database.read_blocking(
        [&](Transaction& tx) { return read_run(tx, *week, after, *now); });
    if (!run.tickets.empty()) seal(run.tickets, stop);
    after = run.looked_to;
    if (!after) week = first_from(*week + 1);
  }
}

void Sealer::run(const std::stop_token& stop) const {
  for (std::string trouble; !stop.stop_requested(); os::pause_for(kLookForOldTicketsEvery, stop)) {
    try {
      seal_all_due(stop);
      trouble.clear();
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what() && !stop.stop_requested())
        spdlog::warn("cannot seal old records yet: {}", trouble);
    }
  }
}

}  // namespace foldpost
