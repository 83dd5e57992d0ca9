#pragma once

#include <set>

#include "client/rules/settings.hpp"

namespace foldpost {

/// The state of the machine.
struct MachineState {
  bool on_battery = false;
  /// The percentage of the processors that other programs use.
  double load = 0;
  std::set<std::string> programs;
  /// Set while the disk has too little free.
  std::optional<std::string> disk_trouble;
  /// The settings have never made sense.
  bool lacks_rules = false;
  /// The client is to return its units and exit.
  bool is_leaving = false;
};

enum class Action : std::uint8_t {
  run,
  /// The unit that has begun, and no other.
  finish,
  pause,
  /// A pause so long that units go back, unless that would waste their steps.
  pause_for_long,
  hand_back,
};

struct Order {
  Action action = Action::pause;
  /// For all but `run`, in words for the owner.
  std::string reason;

  [[nodiscard]] bool computes() const { return action == Action::run || action == Action::finish; }
  bool operator==(const Order&) const = default;
};

/// Decides what the owner's rules ask of one device. It does no I/O.
class OwnerRules {
 public:
  /// A moment's load is not worth a core's restart, nor is a moment's calm.
  static constexpr Duration kBusyAfter = 3s;
  static constexpr Duration kCalmAfter = 15s;

  Order decide(const DeviceRules& rules, const MachineState& machine, LocalTime clock, Instant now);

 private:
  bool is_busy(const DeviceRules& rules, double load, Instant now);

  bool busy_ = false;
  /// Since when the load has said otherwise than `busy_`.
  std::optional<Instant> turning_since_;
  std::optional<Instant> paused_since_;
};

}  // namespace foldpost
