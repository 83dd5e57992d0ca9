#include "common/server/monitor.hpp"

#include <spdlog/spdlog.h>
#include "common/server/health.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookEvery = 1s;

DiskForecast saved_forecast(const fs::path& file) {
  try {
    if (fs::exists(file)) return os::read_json<DiskForecast>(file);
  } catch (const Error& damage) {
    spdlog::warn("{}", damage.what());
  }
  return {};
}

void read_disk(Node& node) {
  DiskForecast forecast = node.disk_forecast.get();
  if (!forecast.note(
          {.at = node.clock.now(), .free_bytes = node.disk.free_bytes(node.folder.uploads())}))
    return;
  node.disk_forecast.set(forecast);
  node.disk.replace(node.folder.disk_history(), encode(forecast));
}

/// The disk's figures change all the time, and can wait for the peer's next call.
bool is_news(const Vitals& now, std::optional<Vitals> before) {
  if (!before) return true;
  before->free_bytes = now.free_bytes;
  if (before->days_until_full && now.days_until_full) before->days_until_full = now.days_until_full;
  return now != before;
}

}  // namespace

void log_warnings(const std::stop_token& stop, Node& node) {
  for (std::vector<std::string> before; !stop.stop_requested(); os::pause_for(kLookEvery, stop)) {
    std::vector<std::string> now;
    try {
      now = find_warnings(node);
    } catch (const std::exception& failure) {
      now = {failure.what()};
    }
    for (const std::string& warning : now) {
      if (!std::ranges::contains(before, warning)) spdlog::warn("{}: {}", node.name(), warning);
    }
    if (now.empty() && !before.empty()) spdlog::info("{} has no warnings any more", node.name());
    before = std::move(now);
  }
}

void keep_vitals(const std::stop_token& stop, Node& node) {
  node.disk_forecast.set(saved_forecast(node.folder.disk_history()));
  for (; !stop.stop_requested(); os::pause_for(kLookEvery, stop)) {
    try {
      read_disk(node);
      const Vitals vitals =
          node.database.read_here([&](Transaction& tx) { return read_vitals(tx, node); });
      // This ends the peers' waits for the journal.
      if (is_news(vitals, node.vitals.set(vitals))) node.journal.grew().raise();
    } catch (const std::exception& failure) {
      // A full disk and a dead database are each logged by what they stop.
      spdlog::debug("cannot read the vitals: {}", failure.what());
    }
  }
}

}  // namespace foldpost
