#include "client/gpu_watch.hpp"

#include <spdlog/spdlog.h>

#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr Duration kFirstLookAfter = 30s;
constexpr Duration kLongestBetweenLooks = 1h;

}  // namespace

Survey survey(Host& host, const std::vector<std::string>& names, const std::stop_token& stop) {
  return run_core(SurveyJob{.devices = names},
                  {.stop = stop, .hang_limit = host.settings.current()->every_device.hang_limit});
}

std::int64_t usable_gpus(const Survey& found) {
  return std::ranges::count_if(
      found.devices, [](const DeviceChoice& each) { return each.usable && each.device.is_gpu; });
}

GpuWatch::GpuWatch(Host& host) : host_(host), thread_(std::bind_front(&GpuWatch::run, this)) {}

void GpuWatch::run(const std::stop_token& stop) {
  Duration wait = kFirstLookAfter;
  Instant next = host_.clock.steady() + wait;
  std::int64_t generation = host_.settings.generation();
  while (!stop.stop_requested() && !found_) {
    const auto seen = host_.changed.mark();
    if (host_.clock.steady() < next && host_.settings.generation() == generation) {
      host_.changed.wait(seen, next - host_.clock.steady(), stop);
      continue;
    }
    generation = host_.settings.generation();
    try {
      found_ = usable_gpus(survey(host_, {}, stop)) > 0;
    } catch (const Error& failure) {
      if (!stop.stop_requested()) spdlog::warn("cannot look for a GPU: {}", failure.what());
    }
    wait = std::min(2 * wait, kLongestBetweenLooks);
    next = host_.clock.steady() + wait;
  }
}

}  // namespace foldpost
