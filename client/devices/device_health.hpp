#pragma once

#include "client/devices/managed_device.hpp"

namespace foldpost {

/// Whether a device can be trusted with units. One that cannot is tried again after a wait, or as
/// soon as its owner saves the settings or resumes. For one thread.
class DeviceHealth {
 public:
  DeviceHealth(const os::Clock& clock, const LiveSettings& settings, ManagedDevice& device)
      : clock_(clock), settings_(settings), device_(device) {}

  [[nodiscard]] bool is_fit() const;
  [[nodiscard]] bool is_test_due() const;
  /// Runs the self-test, by each platform in turn until one passes.
  void test(const std::stop_token& stop);
  /// Why it is not fit, once a test has said so.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// A core has failed, so the device needs a test before the next.
  void doubt();

 private:
  void set_aside(std::string problem);

  const os::Clock& clock_;
  const LiveSettings& settings_;
  ManagedDevice& device_;
  std::optional<Sandbox> passed_in_;
  std::optional<std::int64_t> passed_with_threads_;
  std::string problem_;
  bool in_doubt_ = false;
  std::int64_t settings_generation_ = 0;
  Instant next_test_;
  Duration next_wait_{};
};

}  // namespace foldpost
