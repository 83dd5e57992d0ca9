#include "client/status/estimate.hpp"

#include <cmath>

#include "common/records/points.hpp"

namespace foldpost {
namespace {

constexpr double kLongestSeconds = 1e9;

std::int64_t points_after(const Ticket& ticket, Duration elapsed) {
  return elapsed > ticket.deadline ? 0 : credit_for(ticket, ticket.unit.steps, elapsed).points;
}

/// Only a rate limit says anything of it beforehand.
Duration upload_time(const ResultLimits& limits, const NetworkRules& line) {
  // Frames pack to about a third of their limit.
  const auto bytes = limits.max_state_bytes + ((limits.max_bytes - limits.max_state_bytes) / 3);
  return line.upload_rate ? Duration(1s) * bytes / *line.upload_rate : Duration::zero();
}

}  // namespace

std::optional<Estimate> estimate(const Ticket& ticket, const RunningUnit& running,
                                 const WeeklyHours& hours, const NetworkRules& line,
                                 LocalTime now) {
  const double speed = running.progress.steps_per_second;
  if (speed <= 0) return std::nullopt;
  const auto time_for = [&](std::int64_t steps, double share) {
    return from_seconds(std::min(static_cast<double>(steps) / speed / share, kLongestSeconds));
  };
  const Duration left =
      hours.time_to_fit(time_for(ticket.unit.steps - running.progress.steps, 1), now);
  const Duration upload = upload_time(ticket.limits, line);
  const Duration sending = line.hours.time_to_fit(
      std::max(upload, 1ms), now + std::chrono::floor<std::chrono::seconds>(left));
  const Duration whole = std::max(time_for(ticket.unit.steps, hours.share()), 1ms);
  return Estimate{
      .time_left = left,
      .points = points_after(ticket, running.age.value_or(Duration::zero()) + left + sending),
      .points_per_day = std::llround(static_cast<double>(points_after(ticket, whole + upload)) *
                                     to_seconds(24h) / to_seconds(whole))};
}

}  // namespace foldpost
