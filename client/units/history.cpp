#include "client/units/history.hpp"

#include <format>
#include <ranges>
#include "client/rules/local_time.hpp"

namespace foldpost {
namespace {

std::string describe(const Whereabouts& now, const std::string& origin, bool is_replay) {
  const std::string reason = printable(now.reason.value_or("it gave no reason"));
  if (now.outcome == Outcome::used) return fmt::format("part of its trajectory, on {}", origin);
  if (now.outcome == Outcome::not_needed && is_replay)
    return fmt::format("a check of another donor's result, on {}", origin);
  if (now.outcome == Outcome::not_needed) return fmt::format("not needed, as {}", reason);
  if (now.outcome == Outcome::invalid) {
    return fmt::format("judged invalid, so its points are dropped: {}", reason);
  }
  if (now.outcome) return fmt::format("judged by {}", origin);
  if (!now.held_by) return "lost with a server's disk; the points stand";
  if (now.held_by == origin) return fmt::format("on {}, with no verdict heard yet", origin);
  return fmt::format("held by {} until {} takes it", printable(*now.held_by), origin);
}

UnitStatus settled_status(const SettledUnit& settled) {
  UnitStatus status = status_of(settled.ticket.peek<Ticket>());
  const auto manifest = settled.manifest.peek<Manifest>();
  status.steps_done = manifest.steps;
  if (settled.receipt) {
    const auto receipt = settled.receipt->peek<Receipt>();
    status.stage = Stage::credited;
    status.answered_by = receipt.server;
    status.points = receipt.points;
    status.returned_at = receipt.accepted_at;
    if (receipt.no_bonus) status.note = "no bonus: " + *receipt.no_bonus;
    if (manifest.failure) status.note = "failed: " + *manifest.failure;
    // One with no steps has no result to follow.
    if (receipt.steps == 0) return status;
    const Whereabouts now = settled.whereabouts.value_or(Whereabouts{.held_by = receipt.server});
    status.whereabouts = describe(now, status.origin, status.unit.replay.has_value());
    status.outcome = now.outcome;
  } else if (settled.refusal) {
    const auto refusal = settled.refusal->peek<Refusal>();
    status.stage = Stage::refused;
    status.answered_by = refusal.server;
    status.note = refusal.reason;
  }
  return status;
}

}  // namespace

UnitStatus status_of(const Ticket& ticket) {
  return {.ticket = ticket.id,
          .origin = ticket.origin,
          .unit = ticket.unit,
          .issued_at = ticket.issued_at,
          .device = ticket.device};
}

History::History(const UnitStore& store, std::size_t keep) : keep_(keep) {
  store.for_each_settled(std::bind_front(&History::add, this));
}

void History::count_points(const UnitStatus& unit, std::int64_t sign) {
  constexpr std::size_t kDaysKept = 30;
  if (!unit.points || !unit.returned_at || unit.outcome == Outcome::invalid) return;
  totals_.points += sign * *unit.points;
  auto& days = totals_.points_by_day;
  days[std::format("{:%F}", to_local(*unit.returned_at))] += sign * *unit.points;
  if (days.size() > kDaysKept) days.erase(days.begin());
}

void History::add(const SettledUnit& unit) {
  const UnitStatus status = settled_status(unit);
  const std::scoped_lock lock(mutex_);
  count_points(status, 1);
  ++(status.stage == Stage::credited ? totals_.receipts : totals_.refused);
  latest_[{status.issued_at, status.ticket}] = status;
  if (latest_.size() > keep_) latest_.erase(latest_.begin());
}

void History::update(const SettledUnit& unit) {
  const UnitStatus status = settled_status(unit);
  const std::scoped_lock lock(mutex_);
  const auto kept = latest_.find({status.issued_at, status.ticket});
  if (kept == latest_.end()) return;
  count_points(std::exchange(kept->second, status), -1);
  count_points(status, 1);
}

std::int64_t History::receipts() const {
  const std::scoped_lock lock(mutex_);
  return totals_.receipts;
}

History::Summary History::summary() const {
  const std::scoped_lock lock(mutex_);
  Summary summary = totals_;
  summary.latest.assign_range(std::views::values(latest_));
  return summary;
}

}  // namespace foldpost
