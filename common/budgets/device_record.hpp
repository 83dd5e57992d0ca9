#pragma once

// What a server has measured of a device, by its own clock.

#include "common/budgets/step_cost.hpp"
#include "common/protocol/messages.hpp"

namespace foldpost {

/// Times one unit from its heartbeats. A silence longer than `lapse` is time that the device was
/// off.
class Stopwatch {
 public:
  explicit Stopwatch(Time issued_at) : issued_at_(issued_at), heard_at_(issued_at) {}

  void beat(std::int64_t steps, Time now, Duration lapse);
  /// With the steps that were accepted.
  void stop(std::int64_t steps, Time now, Duration lapse);

  [[nodiscard]] Time heard_at() const { return heard_at_; }
  /// From the issue to the first beat, which a host sends as its core begins to step.
  [[nodiscard]] std::optional<Duration> set_up() const { return set_up_; }
  [[nodiscard]] Duration held() const { return heard_at_ - issued_at_ - set_up_.value_or(0s); }
  [[nodiscard]] Duration computing() const { return computing_; }
  /// Those that fell in the time computing.
  [[nodiscard]] std::int64_t timed_steps() const { return std::min(timed_steps_, steps_); }
  /// In reference GPUs. Empty until some steps have been timed.
  [[nodiscard]] std::optional<double> speed(double step_cost) const;
  /// Whether the time computing covers all of its steps.
  [[nodiscard]] bool is_unbroken() const;

 private:
  Time issued_at_;
  Time heard_at_;
  std::optional<Duration> set_up_;
  Duration computing_{};
  std::int64_t steps_ = 0;
  std::int64_t timed_steps_ = 0;
};

struct DeviceRecord {
  PublicKey host;
  std::string device;
  /// The volunteer's.
  std::string name;
  DeviceTraits traits;
  Time seen_at;
  std::int64_t results = 0;
  /// Sums over its results, in which the older ones fade. The first is in reference seconds.
  double work_s = 0;
  double computing_s = 0;
  double held_s = 0;
  std::optional<Time> measured_at;
  std::optional<TimedUnit> last_unit;
  std::optional<PublicKey> donor;

  void learn(const Stopwatch& watch, double step_cost);
  /// In reference GPUs, while it computes.
  [[nodiscard]] std::optional<double> speed() const;
  /// The part of the time that it computes, while it holds a unit.
  [[nodiscard]] std::optional<double> hours() const;
};

}  // namespace foldpost
