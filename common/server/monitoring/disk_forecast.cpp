#include "common/server/monitoring/disk_forecast.hpp"

#include <algorithm>
#include <ranges>

namespace foldpost {
namespace {

constexpr Duration kReadEvery = 10min;
constexpr Duration kLeastHistory = 1h;
constexpr Duration kLongestHistory = 72h;

double bytes_a_day(const DiskReading& before, const DiskReading& after) {
  return static_cast<double>(before.free_bytes - after.free_bytes) * to_seconds(24h) /
         to_seconds(after.at - before.at);
}

}  // namespace

bool DiskForecast::note(const DiskReading& reading) {
  // The clock may have been set back.
  std::erase_if(readings, [&](const DiskReading& old) {
    return old.at > reading.at || reading.at - old.at > kLongestHistory;
  });
  if (!readings.empty() && reading.at - readings.back().at < kReadEvery) return false;
  readings.push_back(reading);
  return true;
}

std::optional<double> DiskForecast::days_until_full(std::int64_t room_bytes) const {
  if (room_bytes <= 0) return 0;
  if (readings.empty() || readings.back().at - readings.front().at < kLeastHistory)
    return std::nullopt;
  // The usual rate sees through one clearing out, and the overall rate catches a nightly burst.
  auto rates =
      readings | std::views::pairwise_transform(bytes_a_day) | std::ranges::to<std::vector>();
  const auto usual = rates.begin() + ((std::ssize(rates) - 1) / 2);
  std::ranges::nth_element(rates, usual);
  const double rate = std::max(*usual, bytes_a_day(readings.front(), readings.back()));
  if (rate <= 0) return std::nullopt;
  return static_cast<double>(room_bytes) / rate;
}

}  // namespace foldpost
