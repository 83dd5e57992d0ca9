#pragma once

#include <atomic>
#include <thread>

#include "client/rules/live_settings.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

/// Lists the devices, or those named. It is not confined: it reads nobody's data, and a driver's
/// first start may have to make its files under /dev.
Survey survey(const LiveSettings& settings, const std::vector<std::string>& names,
              const std::stop_token& stop);
std::int64_t usable_gpus(const Survey& found);

/// While there is no GPU, looks again now and then, and whenever the owner saves the settings. A
/// service may start before a driver does.
class GpuWatch {
 public:
  struct Parts {
    const os::Clock& clock;
    os::Event& changed;
    const LiveSettings& settings;
  };

  explicit GpuWatch(const Parts& parts);

  [[nodiscard]] bool has_found_one() const { return found_; }

 private:
  void run(const std::stop_token& stop);

  Parts parts_;
  std::atomic<bool> found_ = false;
  std::jthread thread_;
};

}  // namespace foldpost
