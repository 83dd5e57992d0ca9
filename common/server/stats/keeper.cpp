#include "common/server/stats/keeper.hpp"

#include <spdlog/spdlog.h>

namespace foldpost::stats {
namespace {

/// A busy server's records are taken in by the hundred, not one at a time.
constexpr Duration kLeastPause = 100ms;
constexpr Duration kLongestPause = 1s;
/// The busier the server, the fewer times that a ticket's receipt, verdict and copy are read apart.
constexpr int kPauseOverWork = 30;

}  // namespace

void Keeper::follow(const std::stop_token& stop, os::Event& journal_grew) {
  std::string trouble;
  while (!stop.stop_requested()) {
    const auto seen = journal_grew.mark();
    const Instant began = os::real_clock().steady();
    try {
      if (!step()) continue;
      trouble.clear();
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what()) {
        spdlog::warn("the stats stand still: {}", trouble);
      }
    }
    const Duration worked = os::real_clock().steady() - began;
    os::pause_for(std::clamp(kPauseOverWork * worked, kLeastPause, kLongestPause), stop);
    journal_grew.wait(seen, kLongestPause, stop);
  }
}

bool Keeper::step() {
  const std::scoped_lock stepping(stepping_);
  const Time began = clock_.now();
  auto [is_all, latest] = database_.read_blocking(
      [](Transaction& tx) { return std::pair(is_up_to_date(tx), read_progress(tx).batch); });
  // A crash of the database can undo batches, whose numbers are then used again.
  if (copied_batch_ != latest) copied_batch_.reset();
  if (!is_all) {
    const Batch batch = database_.write_derived(advance);
    is_all = batch.is_last;
    if (std::exchange(copied_batch_, std::nullopt) == batch.number - 1) {
      const std::scoped_lock lock(mutex_);
      standings_->apply(batch);
      copied_batch_ = batch.number;
    }
  }
  // A first fill of the tallies goes faster alone.
  if (keeps_standings_ && (standings_ || is_all)) keep_standings(day_of(began));
  if (!is_all) return false;
  const std::scoped_lock lock(mutex_);
  as_of_ = began;
  caught_up_.raise();
  return true;
}

void Keeper::keep_standings(Day today) {
  if (copied_batch_ && standings_->today() == today) return;
  const auto copied = std::exchange(copied_batch_, std::nullopt);
  copied_batch_ = database_.read_blocking([&](Transaction& tx) {
    const std::int64_t latest = read_progress(tx).batch;
    if (copied == latest && standings_->today() + 1 == today) {
      const std::scoped_lock lock(mutex_);
      standings_->begin_next_day(tx);
    } else {
      auto fresh = std::make_unique<Standings>(tx, today);
      const std::scoped_lock lock(mutex_);
      standings_.swap(fresh);
    }
    return latest;
  });
}

std::optional<Time> Keeper::as_of() const {
  const std::scoped_lock lock(mutex_);
  return as_of_;
}

void Keeper::audit(AuditReport& report) {
  step();
  std::unique_lock stepping(stepping_);
  database_.read_blocking([&](Transaction& tx) {
    if (copied_batch_ != read_progress(tx).batch) return;
    const std::size_t kept = standings_->fingerprint();
    const Day today = standings_->today();
    stepping.unlock();
    if (Standings(tx, today).fingerprint() != kept) {
      report.add_problem("the ranks in memory are not those of the database's totals");
    }
  });
}

}  // namespace foldpost::stats
