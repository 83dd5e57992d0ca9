#pragma once

#include <optional>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// What has been found best for one system on one device. Empty where nothing has been timed.
struct Tuning {
  std::optional<bool> spin;
  std::optional<bool> pme_stream;
  std::optional<bool> repeats;

  bool operator==(const Tuning&) const = default;
};

/// Decides which settings to time against those in use, and which to keep. It does no I/O.
///
/// A thread that spins gets only its share of a busy processor, while one that blocks runs as soon
/// as it wakes. So waiting is timed again when the machine gets busy, and now and then while it
/// stays so. What is found then is not remembered.
class Tuner {
 public:
  /// Spinning takes a whole processor, and must be this much faster.
  static constexpr double kWorthSpinning = 1.01;
  /// Forces that do not repeat must be this much faster.
  static constexpr double kWorthNotRepeating = 1.006;
  static constexpr Duration kFirstRetry = 1min;
  static constexpr Duration kLongestRetry = 10min;

  /// A setting that is not open stays off. One that is open is off until timed, but for `repeats`.
  /// `is_busy` says that the stepping thread has been kept waiting for a processor.
  Tuner(Tuning known, GpuSettings open, Instant now, bool is_busy);

  [[nodiscard]] const GpuSettings& settings() const { return settings_; }
  [[nodiscard]] const Tuning& known() const { return known_; }
  [[nodiscard]] const GpuSettings& open() const { return open_; }
  /// The settings to time now, which differ from those in use in one.
  [[nodiscard]] std::optional<GpuSettings> next_candidate(Instant now, bool is_busy) const;
  /// `speed` is over that of the settings in use, or 0 if its forces differ. Says whether it won.
  bool judge(const GpuSettings& candidate, double speed, Instant now, bool was_busy);

 private:
  void put_off_timing_waits(Instant now);

  Tuning known_;
  GpuSettings open_;
  GpuSettings settings_;
  Instant no_timing_waits_before_;
  Duration retry_after_ = kFirstRetry;
};

}  // namespace foldpost::core
