#include "common/server/stats/rivalry.hpp"

namespace foldpost::stats {

double pace_of(const Series& series, Time now) {
  return pace_of(sum_of(series, pace_days(day_of(now))).points, now);
}

double pace_of(std::int64_t points, Time now) {
  const std::chrono::duration<double, std::chrono::days::period> length =
      now - date_of(pace_days(day_of(now)).first);
  return static_cast<double>(points) / length.count();
}

std::optional<double> days_to_meet(const Runner& one, const Runner& other) {
  if (one.pace == other.pace) return std::nullopt;
  const double days = static_cast<double>(other.points - one.points) / (one.pace - other.pace);
  return days >= 0 ? std::optional(days) : std::nullopt;
}

}  // namespace foldpost::stats
