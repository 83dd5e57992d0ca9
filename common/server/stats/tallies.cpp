#include "common/server/stats/tallies.hpp"

#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
namespace {

constexpr std::int64_t kRecordsInBatch = 2000;
constexpr std::int64_t kStaleInBatch = 1000;

std::optional<Movement> movement_of(const std::optional<Earning>& earning, std::int64_t sign) {
  if (!earning || earning->fate != Fate::credited) return std::nullopt;
  return Movement{.name = earning->name,
                  .team = earning->team,
                  .host = earning->host,
                  .donor = earning->donor,
                  .project = earning->project,
                  .project_name = earning->project_name,
                  .at = earning->at,
                  .day = day_of(earning->at),
                  .score = sign * earning->points,
                  .units = sign};
}

bool differ_only_in_custody(std::optional<Earning> one, const std::optional<Earning>& other) {
  if (one && other) one->held_by = other->held_by;
  return one == other;
}

bool bears_on_earning(const std::string& type) {
  return std::ranges::contains(std::array{Receipt::kRecord, Verdict::kRecord, Loss::kRecord}, type,
                               &Envelope::payload_type);
}

void take_register_record(Transaction& tx, const Envelope& record, Batch& batch) {
  if (record.holds<Team>()) {
    if (auto team = registers::team(tx, record.peek<Team>().number))
      batch.teams.push_back(*std::move(team));
  } else if (record.holds<ProjectNote>()) {
    if (auto note = registers::note(tx, record.peek<ProjectNote>().project))
      batch.notes.push_back(*std::move(note));
  } else if (const auto change = FlagChange::of(record)) {
    batch.flags[change->donor] = registers::flags(tx, change->donor);
    mark_stale(tx, change->donor);
  }
}

}  // namespace

Progress read_progress(Transaction& tx) {
  return tx.rows_as<Progress>("SELECT position, batch FROM stats_progress").at(0);
}

bool is_up_to_date(Transaction& tx) {
  return read_progress(tx).position >= journal_table::size(tx) && !has_stale(tx);
}

Batch advance(Transaction& tx) {
  // First, as the row's lock keeps any other process out.
  auto [position, number] =
      tx.rows_as<Progress>("UPDATE stats_progress SET batch = batch + 1 RETURNING position, batch")
          .at(0);
  Batch batch{.number = number};
  std::vector<TicketId> tickets;
  const auto records = journal_table::headings_after(tx, position, kRecordsInBatch);
  for (const auto& [at, hash, type, ticket] : records) {
    position = at;
    if (!ticket) {
      take_register_record(tx, journal_table::get(tx, hash), batch);
    } else if (bears_on_earning(type)) {
      tickets.push_back(*ticket);
    }
  }
  const auto stale = take_stale(tx, kStaleInBatch);
  tickets.append_range(stale);
  if (!tickets.empty()) batch.earnings = set_earnings(tx, work_out_earnings(tx, tickets));
  if (const auto& movements = batch.earnings.movements; !movements.empty()) {
    batch.stints = stints_after(tx, movements);
    batch.hosts = hosts_after(tx, movements);
  }
  tx.execute("UPDATE stats_progress SET position = $1", position);
  batch.is_last = std::ssize(records) < kRecordsInBatch && std::ssize(stale) < kStaleInBatch;
  return batch;
}

EarningChanges set_earnings(Transaction& tx, const Earnings& earnings) {
  const Earnings saved =
      saved_earnings(tx, std::views::keys(earnings) | std::ranges::to<std::vector>());
  std::vector<TicketId> removed;
  std::vector<Earning> added;
  EarningChanges changes;
  for (const auto& [ticket, after] : earnings) {
    const std::optional<Earning>& before = saved.at(ticket);
    if (before == after) continue;
    if (before) removed.push_back(ticket);
    if (after) added.push_back(*after);
    if (differ_only_in_custody(before, after)) continue;
    if (before && before->is_uncredited()) --changes.uncredited[before->name];
    if (after && after->is_uncredited()) ++changes.uncredited[after->name];
    for (const auto& movement : {movement_of(before, -1), movement_of(after, 1)}) {
      if (movement) changes.movements.push_back(*movement);
    }
  }
  if (!removed.empty() || !added.empty()) replace_earnings(tx, removed, added);
  if (!changes.movements.empty()) move_sums(tx, changes.movements);
  return changes;
}

}  // namespace foldpost::stats
