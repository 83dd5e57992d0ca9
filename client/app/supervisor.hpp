#pragma once

#include <list>

#include "client/devices/managed_device.hpp"
#include "client/network/servers.hpp"
#include "client/network/transfers.hpp"
#include "client/rules/sensors.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Watches the settings, the clock and the machine, gives each device its orders, and publishes
/// what the client is doing.
class Supervisor {
 public:
  struct Parts {
    const ClientFolder& folder;
    os::Disk& disk;
    const os::Clock& clock;
    os::Event& changed;
    LiveSettings& settings;
    Servers& servers;
    SpaceBudget& space;
    Transfers& transfers;
  };

  static constexpr Duration kTick = 500ms;

  Supervisor(const Parts& parts, std::list<ManagedDevice>& devices)
      : parts_(parts), devices_(devices) {}

  /// For one thread, at least every kTick. `notice` is published with its own.
  void tick(const std::optional<std::string>& notice);
  /// From the next tick on, every device hands its units back.
  void begin_leaving();
  /// As of the last tick. Any thread may call it.
  [[nodiscard]] Activity activity() const { return activity_.get(); }

 private:
  bool follow_settings();
  void sense(const ClientSettings& settings);
  void sense_disk(const ClientSettings& settings);
  void publish(const ClientSettings& settings, const std::optional<std::string>& notice);

  Parts parts_;
  std::list<ManagedDevice>& devices_;
  LoadMeter load_;
  MachineState machine_;
  std::int64_t disk_used_ = 0;
  Instant next_sensing_;
  Instant next_disk_count_;
  std::string published_;
  os::Latest<Activity> activity_;
};

}  // namespace foldpost
