#include "common/budgets/suitability.hpp"

#include <fmt/ranges.h>

#include "common/base/quantities.hpp"
#include "common/protocol/matching.hpp"

namespace foldpost {
namespace {

/// No unit is cut shorter than this, whatever its timeout.
constexpr Duration kShortestUnit = 10s;
/// A device that has computed for less is not judged by it: short units make any seem slow.
constexpr Duration kEnoughToJudge = 10min;
/// A device that is refused whole units is never measured again, so its measurement lapses.
constexpr Duration kMeasurementLasts = 7 * 24h;

unsigned bit_of(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? 0 : 1U << (found - names.begin());
}

}  // namespace

DeviceKind::DeviceKind(const DeviceTraits& traits)
    : platform(bit_of(kPlatforms, traits.platform.value_or(""))),
      memory_bytes(traits.memory_bytes.value_or(0)),
      beta(traits.beta.value_or(false)),
      records_series(traits.records_series.value_or(false)) {
  for (const std::string_view precision : kPrecisions) {
    if (can_compute(traits, precision)) precisions |= bit_of(kPrecisions, precision);
  }
}

Requirements::Requirements(const ProjectSettings& project)
    : precision_(bit_of(kPrecisions, project.precision)),
      memory_bytes_(project.min_memory_bytes.value_or(0)),
      beta_(project.beta.value_or(false)),
      series_(project.series_steps.has_value()) {
  for (const std::string& platform : project.platforms) platforms_ |= bit_of(kPlatforms, platform);
}

std::optional<Obstacle> Requirements::obstacle_for(const DeviceKind& device) const {
  if (beta_ && !device.beta) return Obstacle::beta;
  if (platforms_ != 0 && (platforms_ & device.platform) == 0) return Obstacle::platform;
  if ((precision_ & device.precisions) == 0) return Obstacle::precision;
  if (device.memory_bytes < memory_bytes_) return Obstacle::memory;
  if (series_ && !device.records_series) return Obstacle::old_client;
  return std::nullopt;
}

std::string need_behind(Obstacle obstacle, const ProjectSettings& project) {
  switch (obstacle) {
    case Obstacle::old_client:
      return "a client that is newer than 0.2.0";
    case Obstacle::beta:
      return "a device that is set to take beta projects";
    case Obstacle::platform:
      return fmt::format("a device on {}", fmt::join(project.platforms, " or "));
    case Obstacle::precision:
      return fmt::format("a device with {} precision", project.precision);
    case Obstacle::memory:
      return fmt::format("a device with {} of memory",
                         describe_bytes(project.min_memory_bytes.value_or(0)));
    case Obstacle::too_slow:
      return fmt::format("a device that can finish a whole unit in {}", describe(project.timeout));
    case Obstacle::too_large:
      return "a host with more room under its data or disk cap";
    case Obstacle::cap:
      break;
  }
  return "room under its group's cap";
}

std::optional<std::int64_t> steps_for(const DeviceRecord& device, const ProjectSettings& project,
                                      double step_cost, Time now) {
  const Duration span = std::max(project.timeout / 2, kShortestUnit);
  const bool is_known = device.computing_s >= to_seconds(std::min(span, kEnoughToJudge)) &&
                        now - device.measured_at.value_or(now) < kMeasurementLasts;
  if (!is_known) return project.steps;
  const double fitting =
      device.speed().value_or(0) * device.hours().value_or(1) * to_seconds(span) / step_cost;
  const auto full = static_cast<double>(project.steps);
  if (project.divisible && !project.debug.value_or(false)) {
    return static_cast<std::int64_t>(std::clamp(fitting, 1.0, full));
  }
  return 2 * fitting >= full ? std::optional(project.steps) : std::nullopt;
}

}  // namespace foldpost
