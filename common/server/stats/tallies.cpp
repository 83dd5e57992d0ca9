#include "common/server/stats/tallies.hpp"

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
namespace {

constexpr std::int64_t kRecordsInBatch = 2000;
constexpr std::int64_t kStaleInBatch = 1000;

/// Adds up how the sums change. An earning that leaves and enters again changes nothing.
class ChangeSum {
 public:
  void add(const Earning& earning, std::int64_t sign) {
    if (earning.is_uncredited()) uncredited_[earning.name] += sign;
    if (earning.fate != Fate::credited) return;
    counts_[{earning.name, earning.team, earning.host, earning.donor, earning.project,
             earning.project_name, earning.at, earning.points}] += sign;
  }
  void add(const Restated& restated) {
    for (const Earning& earning : restated.before) add(earning, -1);
    for (const Earning& earning : restated.after) add(earning, 1);
  }

  /// Moves the sums, once the earnings have been changed.
  EarningChanges apply(Transaction& tx) const {
    EarningChanges changes{.uncredited = uncredited_};
    std::erase_if(changes.uncredited, [](const auto& each) { return each.second == 0; });
    for (const auto& [credit, count] : counts_) {
      const auto& [name, team, host, donor, project, project_name, at, points] = credit;
      if (count != 0)
        changes.movements.emplace_back(name, team, host, donor, project, project_name, at,
                                       day_of(at), count * points, count);
    }
    if (!changes.movements.empty()) move_sums(tx, changes.movements);
    return changes;
  }

 private:
  using Credit = std::tuple<std::string, std::int64_t, PublicKey, PublicKey, ProjectId, std::string,
                            Time, std::int64_t>;

  std::map<Credit, std::int64_t> counts_;
  std::map<std::string, std::int64_t> uncredited_;
};

/// Saves these in place of what was saved.
void save_earnings(Transaction& tx, const Earnings& earnings, ChangeSum& sum) {
  if (earnings.empty()) return;
  const Earnings saved =
      saved_earnings(tx, std::views::keys(earnings) | std::ranges::to<std::vector>());
  std::vector<TicketId> removed;
  std::vector<Earning> added;
  for (const auto& [ticket, after] : earnings) {
    const std::optional<Earning>& before = saved.at(ticket);
    if (before == after) continue;
    if (before) {
      removed.push_back(ticket);
      sum.add(*before, -1);
    }
    if (after) {
      added.push_back(*after);
      sum.add(*after, 1);
    }
  }
  if (!removed.empty() || !added.empty()) replace_earnings(tx, removed, added);
}

void mark_all_stale(Transaction& tx, const PublicKey& donor) {
  mark_stale(tx, donor);
  mark_sealed_stale(tx, donor);
}

bool bears_on_earning(const std::string& type) {
  return std::ranges::contains(std::array{Receipt::kRecord, Verdict::kRecord, Loss::kRecord}, type,
                               &Envelope::payload_type);
}

void take_register_record(Transaction& tx, const Envelope& record, Batch& batch) {
  if (record.holds<Team>()) {
    auto team = registers::team(tx, record.peek<Team>().number);
    if (!team) return;
    if (auto& name = team->founder_name) name = donor_names::resolve(tx, team->founder, *name);
    batch.teams.push_back(*std::move(team));
  } else if (record.holds<ProjectNote>()) {
    if (auto note = registers::note(tx, record.peek<ProjectNote>().project))
      batch.notes.push_back(*std::move(note));
  } else if (const auto change = FlagChange::of(record)) {
    batch.flags[change->donor] = registers::flags(tx, change->donor);
    mark_all_stale(tx, change->donor);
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
  for (const PublicKey& donor : donor_names::take_renamed(tx)) mark_all_stale(tx, donor);
  const auto stale = take_stale(tx, kStaleInBatch);
  tickets.append_range(stale);
  ChangeSum sum;
  if (!tickets.empty()) save_earnings(tx, work_out_earnings(tx, tickets), sum);
  const Restated restated = restate_sealed(tx);
  sum.add(restated);
  batch.earnings = sum.apply(tx);
  if (const auto& movements = batch.earnings.movements; !movements.empty()) {
    batch.stints = stints_after(tx, movements);
    batch.hosts = hosts_after(tx, movements);
  }
  tx.execute("UPDATE stats_progress SET position = $1", position);
  batch.is_last = std::ssize(records) < kRecordsInBatch && std::ssize(stale) < kStaleInBatch &&
                  restated.before.empty();
  return batch;
}

EarningChanges set_earnings(Transaction& tx, const Earnings& earnings) {
  ChangeSum sum;
  save_earnings(tx, earnings, sum);
  return sum.apply(tx);
}

void seal_credits(Transaction& tx, const std::vector<TicketId>& tickets,
                  const std::vector<SealedCredits>& sealed) {
  tx.execute("SELECT FROM stats_progress FOR NO KEY UPDATE");
  std::vector<DonorShare> shares;
  shares.reserve(sealed.size());
  for (const SealedCredits& each : sealed)
    shares.emplace_back(each.donor, each.share,
                        each.fate == Fate::invalid ? std::ssize(each.times) : 0);
  seal_ledger(tx, tickets, shares);
  Earnings none;
  for (const TicketId& ticket : tickets) none[ticket];
  ChangeSum sum;
  save_earnings(tx, none, sum);
  sum.add({.after = add_sealed(tx, sealed)});
  // Usually nothing moves. If anything does, the standings in memory are read afresh.
  if (const auto changes = sum.apply(tx); !changes.movements.empty() || !changes.uncredited.empty())
    tx.execute("UPDATE stats_progress SET batch = batch + 1");
}

}  // namespace foldpost::stats
