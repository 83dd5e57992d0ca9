#include <spdlog/spdlog.h>

#include "common/server/folder/disk_reserve.hpp"
#include "common/server/monitoring/health.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookEvery = 1s;

void read_disk(Health& health) {
  DiskForecast forecast = health.disk_forecast.get();
  if (!forecast.note({.at = health.clock.now(),
                      .free_bytes = health.disk.free_bytes(health.folder.uploads())}))
    return;
  health.disk_forecast.set(forecast);
  health.disk.replace(health.folder.disk_history(), encode(forecast));
}

Vitals read_vitals_or_say_why(const Health& health, Database& database) {
  try {
    return database.read_blocking([&](Transaction& tx) { return health.read_vitals(tx); });
  } catch (const DatabaseError&) {
    Vitals vitals = health.latest_vitals.get().value_or(Vitals());
    auto warnings = health.find_warnings();
    warnings.emplace_back(Trouble::no_database, "it cannot reach its database");
    vitals.set_warnings(warnings);
    return vitals;
  }
}

/// The disk's figures change all the time, and can wait for the peer's next call.
bool is_news(const Vitals& now, std::optional<Vitals> before) {
  if (!before) return true;
  before->free_bytes = now.free_bytes;
  if (before->days_until_full && now.days_until_full) before->days_until_full = now.days_until_full;
  return now != before;
}

}  // namespace

void log_warnings(const std::stop_token& stop, const Health& health) {
  for (std::vector<std::string> before; !stop.stop_requested(); os::pause_for(kLookEvery, stop)) {
    std::vector<std::string> now;
    try {
      now.assign_range(health.find_warnings() | std::views::transform(&Warning::text));
    } catch (const std::exception& failure) {
      now = {failure.what()};
    }
    for (const std::string& warning : now) {
      if (!std::ranges::contains(before, warning))
        spdlog::warn("{}: {}", health.self.name, warning);
    }
    if (now.empty() && !before.empty())
      spdlog::info("{} has no warnings any more", health.self.name);
    before = std::move(now);
  }
}

void keep_vitals(const std::stop_token& stop, Health& health, Database& database,
                 os::Event& tell_peers) {
  health.disk_forecast.set(
      os::try_read_json<DiskForecast>(health.folder.disk_history()).value_or(DiskForecast()));
  for (; !stop.stop_requested(); os::pause_for(kLookEvery, stop)) {
    try {
      DiskReserve(health.folder).tend();
      read_disk(health);
      const Vitals vitals = read_vitals_or_say_why(health, database);
      if (is_news(vitals, health.latest_vitals.set(vitals))) tell_peers.raise();
    } catch (const std::exception& failure) {
      // A full disk is logged by what it stops.
      spdlog::debug("cannot read the vitals: {}", failure.what());
    }
  }
}

}  // namespace foldpost
