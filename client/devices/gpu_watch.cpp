#include "client/devices/gpu_watch.hpp"

#include <spdlog/spdlog.h>

#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr Duration kFirstLookAfter = 30s;
constexpr Duration kLongestBetweenLooks = 1h;

}  // namespace

Survey survey(const LiveSettings& settings, const std::vector<std::string>& names,
              const std::stop_token& stop) {
  return run_core(SurveyJob{.devices = names},
                  {.stop = stop, .hang_limit = settings.current()->every_device.hang_limit});
}

std::int64_t usable_gpus(const Survey& found) {
  return std::ranges::count_if(
      found.devices, [](const DeviceChoice& each) { return each.usable && each.device.is_gpu; });
}

GpuWatch::GpuWatch(const Parts& parts)
    : parts_(parts), thread_(std::bind_front(&GpuWatch::run, this)) {}

void GpuWatch::run(const std::stop_token& stop) {
  Duration wait = kFirstLookAfter;
  Instant next = parts_.clock.steady() + wait;
  std::int64_t generation = parts_.settings.generation();
  while (!stop.stop_requested() && !found_) {
    const auto seen = parts_.changed.mark();
    if (parts_.clock.steady() < next && parts_.settings.generation() == generation) {
      parts_.changed.wait(seen, next - parts_.clock.steady(), stop);
      continue;
    }
    generation = parts_.settings.generation();
    try {
      found_ = usable_gpus(survey(parts_.settings, {}, stop)) > 0;
    } catch (const Error& failure) {
      if (!stop.stop_requested()) spdlog::warn("cannot look for a GPU: {}", failure.what());
    }
    wait = std::min(2 * wait, kLongestBetweenLooks);
    next = parts_.clock.steady() + wait;
  }
}

}  // namespace foldpost
