#pragma once

// Which devices can run a project, and how much of it at a time.

#include "common/budgets/device_record.hpp"

namespace foldpost {

/// DeviceTraits, in a form that is quick to compare.
struct DeviceKind {
  DeviceKind() = default;
  explicit DeviceKind(const DeviceTraits& traits);
  auto operator<=>(const DeviceKind&) const = default;

  /// Bits, by the places in kPlatforms and kPrecisions.
  unsigned platform = 0;
  unsigned precisions = 0;
  std::int64_t memory_bytes = 0;
  bool beta = false;
  bool records_series = false;
};

enum class Obstacle : std::uint8_t {
  old_client,
  beta,
  platform,
  precision,
  memory,
  too_slow,
  too_large,
  cap
};

/// What a project asks of a device. One that does not say what it has is taken not to have it.
class Requirements {
 public:
  Requirements() = default;
  explicit Requirements(const ProjectSettings& project);
  auto operator<=>(const Requirements&) const = default;

  [[nodiscard]] std::optional<Obstacle> obstacle_for(const DeviceKind& device) const;

 private:
  unsigned platforms_ = 0;
  unsigned precision_ = 0;
  std::int64_t memory_bytes_ = 0;
  bool beta_ = false;
  bool series_ = false;
};

/// What the project needs, such as "a device with 8 GB of memory".
std::string need_behind(Obstacle obstacle, const ProjectSettings& project);

/// The steps of the project that the device should get: fewer than a full unit if that would take
/// it over half the timeout. Empty if the unit must be whole, and would not be back in time.
std::optional<std::int64_t> steps_for(const DeviceRecord& device, const ProjectSettings& project,
                                      double step_cost, Time now);

}  // namespace foldpost
