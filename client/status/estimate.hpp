#pragma once

#include "client/devices/activity.hpp"
#include "client/rules/settings.hpp"

namespace foldpost {

struct Estimate {
  Duration time_left{};
  std::int64_t points = 0;
  /// From one such unit after another.
  std::int64_t points_per_day = 0;
};

/// By the formula that the server will use, with the ticket's own terms. Empty with no speed yet.
std::optional<Estimate> estimate(const Ticket& ticket, const RunningUnit& running,
                                 const WeeklyHours& hours, const NetworkRules& line, LocalTime now);

}  // namespace foldpost
