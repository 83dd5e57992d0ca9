#pragma once

#include <atomic>

#include "client/devices/activity.hpp"
#include "client/rules/live_settings.hpp"
#include "client/rules/owner_rules.hpp"
#include "client/units/client_folder.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/runner/core.hpp"

namespace foldpost {

/// Whether the owner's rules put a device to use.
bool is_in_use(const DeviceChoice& choice, const DeviceRules& rules);
DeviceStatus status_of(const DeviceChoice& choice);

/// One device: what the owner's rules ask of it, and what it is doing. Any thread may call it.
class ManagedDevice {
 public:
  struct Parts {
    const ClientFolder& folder;
    const os::Clock& clock;
    os::Event& changed;
    const LiveSettings& settings;
  };

  /// One that was `asked_for` on the command line is used whatever the settings say. `gpus` counts
  /// those beside it, which each need a processor.
  ManagedDevice(const Parts& parts, DeviceChoice choice, bool asked_for, std::int64_t gpus);

  /// The device as each platform sees it, best first.
  [[nodiscard]] const std::vector<DeviceInfo>& platforms() const { return platforms_; }
  /// `why` says what is wrong with the better ones, and `kind` is its self-test's.
  void use_platform(std::size_t index, const std::string& why, std::optional<Hash> kind);
  /// Empty unless its runs repeat.
  [[nodiscard]] std::optional<Hash> kind() const;
  /// On the platform in use.
  [[nodiscard]] const DeviceInfo& info() const { return platforms_[platform_]; }
  [[nodiscard]] DeviceRules rules() const;
  [[nodiscard]] bool in_use() const;
  /// What work servers are told of it.
  [[nodiscard]] DeviceTraits traits() const;
  [[nodiscard]] CoreSetup core_setup() const;
  /// For a job other than a unit.
  [[nodiscard]] CoreHooks core_hooks(const std::stop_token& stop) const;
  /// Where a core remembers the fastest settings for a unit's system.
  [[nodiscard]] fs::path tuning_file(const Ticket& ticket) const;
  [[nodiscard]] bool is_kernel_cache_full() const;
  /// Makes sure of the folder for compiled kernels, and empties it if asked or if it is full.
  void prepare_kernel_cache(bool afresh) const;

  /// Applies the rules anew. Says whether the order has changed.
  bool review(const MachineState& machine);
  [[nodiscard]] Order order() const;

  void show(DeviceState state, std::string reason);
  void show(const RunningUnit& unit, std::optional<std::string> remark);
  /// The latest of each work server's stands.
  void note_advice(const std::string& server, const std::optional<std::string>& advice);
  [[nodiscard]] DeviceActivity activity() const;

 private:
  [[nodiscard]] fs::path kernel_cache() const;

  Parts parts_;
  DeviceChoice choice_;
  std::vector<DeviceInfo> platforms_;
  std::atomic<std::size_t> platform_ = 0;
  bool asked_for_;
  std::int64_t gpus_;
  mutable std::mutex mutex_;
  OwnerRules owner_rules_;
  Order order_;
  bool was_in_use_ = false;
  DeviceActivity activity_;
  std::optional<Hash> kind_;
  std::map<std::string, std::string> advice_;
};

}  // namespace foldpost
