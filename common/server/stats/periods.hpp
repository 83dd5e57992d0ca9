#pragma once

#include <array>
#include "common/base/json.hpp"

namespace foldpost::stats {

/// Counted from 1970, in UTC.
using Day = std::int64_t;

inline Day day_of(Time time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}
inline std::chrono::sys_days date_of(Day day) {
  return std::chrono::sys_days(std::chrono::days(day));
}

struct Days {
  static constexpr Day kFarOff = 100'000'000;

  Day first = -kFarOff;
  Day last = kFarOff;

  [[nodiscard]] bool contain(Day day) const { return first <= day && day <= last; }
  bool operator==(const Days&) const = default;
};

/// A week begins on Monday.
enum class Period : std::uint8_t { day, week, month, all };
BOOST_DESCRIBE_ENUM(Period, day, week, month, all)
inline constexpr std::array kPeriods{Period::day, Period::week, Period::month, Period::all};

Days days_of(Period period, Day today);
/// What a change of rank is measured from: the period before or, for all time, the end of
/// yesterday.
Days days_before(Period period, Day today);
Days days_of(std::chrono::year_month month);

}  // namespace foldpost::stats
