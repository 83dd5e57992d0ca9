#pragma once

#include <list>

#include "client/rules/sensors.hpp"
#include "client/station.hpp"

namespace foldpost {

/// Watches the settings, the clock and the machine, gives each device its orders, and publishes
/// what the client is doing.
class Supervisor {
 public:
  static constexpr Duration kTick = 500ms;

  Supervisor(Host& host, std::list<Station>& stations) : host_(host), stations_(stations) {}

  /// For one thread, at least every kTick.
  void tick();
  /// As of the last tick. Any thread may call it.
  [[nodiscard]] Activity activity() const;

 private:
  bool follow_settings();
  void sense(const ClientSettings& settings);
  void sense_disk(const ClientSettings& settings);
  void publish(const ClientSettings& settings);

  Host& host_;
  std::list<Station>& stations_;
  LoadMeter load_;
  Surroundings machine_;
  std::int64_t disk_used_ = 0;
  Instant next_sensing_;
  Instant next_disk_count_;
  std::string published_;
  mutable std::mutex mutex_;
  Activity activity_;
};

}  // namespace foldpost
