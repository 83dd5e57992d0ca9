#pragma once

#include <optional>

#include "common/protocol/client_status.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

struct RunningUnit {
  TicketId ticket;
  Progress progress;
  /// Since its ticket's issue.
  std::optional<Duration> age;
};

struct DeviceActivity {
  DeviceStatus status;
  std::optional<RunningUnit> running;
};

/// What a running client tells `status`, through a file that need not survive a crash.
struct Activity {
  std::vector<DeviceActivity> devices;
  /// The first of the devices' units.
  std::optional<RunningUnit> running;
  std::vector<TransferStatus> transfers;
  std::optional<DataStatus> data;
  std::optional<DiskStatus> disk;
  std::vector<std::string> notices;

  /// Says whether it could.
  [[nodiscard]] bool publish(const fs::path& client_folder) const;
  /// Empty if it has published nothing.
  static std::optional<Activity> read(const fs::path& client_folder);
  static void withdraw(const fs::path& client_folder);
};

}  // namespace foldpost
