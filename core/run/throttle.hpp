#pragma once

#include <chrono>
#include <optional>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Decides when a device rests, to keep its duty and its temperature. It does no I/O.
class Throttle {
 public:
  using Length = std::chrono::nanoseconds;
  /// Once at its limit, a device rests until it is this many degrees under.
  static constexpr double kCoolBy = 5;

  explicit Throttle(Pace pace) : pace_(pace) {}

  [[nodiscard]] const Pace& pace() const { return pace_; }
  [[nodiscard]] bool cooling() const { return cooling_; }
  /// How long to rest before the next look. Zero to compute.
  [[nodiscard]] Duration rest_due() const;

  void worked(Length length);
  /// As measured, since a sleep may last longer than was asked.
  void rested(Length length);
  void note_temperature(std::optional<double> celsius);

 private:
  Pace pace_;
  Length owed_{};
  bool cooling_ = false;
};

}  // namespace foldpost::core
