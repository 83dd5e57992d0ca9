#pragma once

// When one team will overtake another.

#include "common/server/stats/sum_tables.hpp"

namespace foldpost::stats {

/// The last seven whole days, and today.
inline Days pace_days(Day today) {
  return {.first = today - 7, .last = today};
}

/// The seven days before those, which a trend compares them with.
inline Days earlier_pace_days(Day today) {
  return {.first = today - 14, .last = today - 8};
}

/// Points a day, over pace_days() so far.
double pace_of(const Series& series, Time now);
double pace_of(std::int64_t points, Time now);

struct Runner {
  std::int64_t points = 0;
  double pace = 0;
};

/// How long until the one behind draws level, if both keep their pace. Empty if it never does.
std::optional<double> days_to_meet(const Runner& one, const Runner& other);

}  // namespace foldpost::stats
