#include "common/server/stats/rivalry.hpp"

namespace foldpost::stats {

double pace_of(const Series& series, Time now) {
  const Days days = pace_days(day_of(now));
  const std::chrono::duration<double, std::chrono::days::period> length = now - date_of(days.first);
  return static_cast<double>(sum_of(series, days).points) / length.count();
}

std::optional<double> days_to_meet(const Runner& one, const Runner& other) {
  if (one.pace == other.pace) return std::nullopt;
  const double days = static_cast<double>(other.points - one.points) / (one.pace - other.pace);
  return days >= 0 ? std::optional(days) : std::nullopt;
}

}  // namespace foldpost::stats
