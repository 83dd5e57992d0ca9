#pragma once

#include <optional>

#include "common/runner/jobs.hpp"

namespace foldpost {

struct RunningUnit {
  TicketId ticket;
  Progress progress;
};
FOLDPOST_FIELDS(RunningUnit, ticket, progress)

/// What a running client tells `status`, through a file that need not survive a crash.
struct Activity {
  DeviceChoice device;
  std::optional<RunningUnit> running;

  void publish(const fs::path& client_folder) const;
  /// Empty if it has published nothing.
  static std::optional<Activity> read(const fs::path& client_folder);
  static void withdraw(const fs::path& client_folder);
};
FOLDPOST_FIELDS(Activity, device, running)

}  // namespace foldpost
