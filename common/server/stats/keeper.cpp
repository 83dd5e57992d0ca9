#include "common/server/stats/keeper.hpp"

#include <spdlog/spdlog.h>

namespace foldpost::stats {
namespace {

/// A busy server's records are taken in by the hundred, not one at a time.
constexpr Duration kLeastPause = 100ms;
constexpr Duration kLongestPause = 1s;

}  // namespace

void Keeper::follow(const std::stop_token& stop, os::Event& journal_grew) {
  std::string trouble;
  while (!stop.stop_requested()) {
    const auto seen = journal_grew.mark();
    try {
      if (!step()) continue;
      trouble.clear();
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what()) {
        spdlog::warn("the stats stand still: {}", trouble);
      }
    }
    os::pause_for(kLeastPause, stop);
    journal_grew.wait(seen, kLongestPause, stop);
  }
}

bool Keeper::step() {
  const std::scoped_lock stepping(stepping_);
  const Time began = clock_.now();
  auto [is_all, batch_number] = database_.read_here(
      [](Transaction& tx) { return std::pair(is_up_to_date(tx), read_progress(tx).batch); });
  if (!is_all) {
    const Batch batch = database_.derive_here(advance);
    const std::scoped_lock lock(mutex_);
    if (standings_ && standings_->batch() == batch_number && batch.number == batch_number + 1)
      standings_->apply(batch);
    is_all = batch.is_last;
    batch_number = batch.number;
  }
  // A first fill of the tallies goes faster alone.
  if (keeps_standings_ && (standings_ || is_all)) keep_standings(batch_number);
  if (!is_all) return false;
  const std::scoped_lock lock(mutex_);
  as_of_ = began;
  caught_up_.raise();
  return true;
}

// Another batch number means that the database has changed behind our back, as a crash can do.
void Keeper::keep_standings(std::int64_t batch) {
  const Day today = day_of(clock_.now());
  if (standings_ && standings_->batch() == batch && standings_->today() == today) return;
  auto fresh =
      database_.read_here([&](Transaction& tx) { return std::make_unique<Standings>(tx, today); });
  const std::scoped_lock lock(mutex_);
  standings_.swap(fresh);
}

std::optional<Time> Keeper::as_of() const {
  const std::scoped_lock lock(mutex_);
  return as_of_;
}

void Keeper::audit(AuditReport& report) {
  step();
  const std::scoped_lock stepping(stepping_);
  if (!standings_) return;
  const Standings fresh =
      database_.read_here([&](Transaction& tx) { return Standings(tx, standings_->today()); });
  if (fresh.batch() == standings_->batch() && !fresh.agrees_with(*standings_)) {
    report.add_problem("the ranks in memory are not those of the database's totals");
  }
}

}  // namespace foldpost::stats
