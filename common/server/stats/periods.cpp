#include "common/server/stats/periods.hpp"

namespace foldpost::stats {

Days days_of(std::chrono::year_month month) {
  using std::chrono::sys_days;
  return {.first = day_of(sys_days(month / 1)),
          .last = day_of(sys_days(month / std::chrono::last))};
}

Days days_of(Period period, Day today) {
  if (period == Period::all) return {};
  if (period == Period::day) return {.first = today, .last = today};
  if (period == Period::week) {
    const Day monday = today - (std::chrono::weekday(date_of(today)) - std::chrono::Monday).count();
    return {.first = monday, .last = monday + 6};
  }
  const std::chrono::year_month_day date(date_of(today));
  return days_of(date.year() / date.month());
}

Days days_before(Period period, Day today) {
  if (period == Period::all) return {.last = today - 1};
  return days_of(period, days_of(period, today).first - 1);
}

}  // namespace foldpost::stats
