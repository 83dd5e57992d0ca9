#include "client/network/data_use.hpp"

#include <format>

namespace foldpost {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t kMaxDays = 100;

std::string key_of(LocalTime time) {
  return std::format("{:%F}", time);
}

/// A short month begins on its last day, if it has no such day.
LocalTime start_in(chrono::year_month month, std::int64_t day) {
  return chrono::local_days(
      month / std::min(chrono::day(static_cast<unsigned>(day)), (month / chrono::last).day()));
}

}  // namespace

DataUse DataUse::read(const fs::path& client_folder) {
  return os::try_read_json<DataUse>(client_folder / kFile).value_or(DataUse());
}

void DataUse::add(LocalTime now, const Traffic& traffic) {
  const std::string key = key_of(now);
  days[key].up += traffic.up;
  days[key].down += traffic.down;
  if (days.size() <= kMaxDays) return;
  // A clock that was wrong may have left days in the future.
  days.erase(days.rbegin()->first > key ? days.rbegin()->first : days.begin()->first);
}

DataStatus DataUse::month(const NetworkRules& rules, LocalTime now) const {
  const chrono::year_month_day today(chrono::floor<chrono::days>(now));
  chrono::year_month first = today.year() / today.month();
  if (start_in(first, rules.data_cap_day) > now) first -= chrono::months(1);
  const LocalTime start = start_in(first, rules.data_cap_day);
  const LocalTime end = start_in(first + chrono::months(1), rules.data_cap_day);

  DataStatus status{.cap = rules.data_cap, .renews_on = key_of(end)};
  LocalTime first_use = now;
  for (LocalTime day = start; day < end; day += 24h) {
    const auto found = days.find(key_of(day));
    if (found == days.end()) continue;
    status.up += found->second.up;
    status.down += found->second.down;
    first_use = std::min(first_use, day);
  }
  status.used = status.up + status.down;
  // From a day at least, or the first unit's download would be taken for the usual rate.
  const double more = to_seconds(end - now) / to_seconds(std::max<Duration>(now - first_use, 24h));
  status.projected = status.used + std::llround(static_cast<double>(status.used) * more);
  if (status.cap && status.projected > *status.cap) {
    const auto left = static_cast<double>(std::max<std::int64_t>(*status.cap - status.used, 0));
    const Duration lasts = from_seconds(to_seconds(end - now) * left /
                                        std::max(static_cast<double>(status.used) * more, 1.0));
    status.cap_reached_on = key_of(now + chrono::floor<chrono::seconds>(lasts));
    status.projected = std::max(*status.cap, status.used);
  }
  return status;
}

}  // namespace foldpost
