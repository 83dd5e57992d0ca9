#pragma once

#include <chrono>
#include <deque>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// A simulation's speed over its latest readings.
class Speedometer {
 public:
  void reset() { readings_.clear(); }

  /// Fills in the speeds of `progress`, whose steps have taken the trajectory to `picoseconds`.
  void read(std::chrono::steady_clock::time_point now, double picoseconds, Progress& progress) {
    constexpr std::size_t kMaxReadings = 300;
    if (readings_.size() == kMaxReadings) readings_.pop_front();
    readings_.push_back({.at = now, .steps = progress.steps, .picoseconds = picoseconds});
    const Reading& first = readings_.front();
    if (now == first.at) return;
    const double seconds = std::chrono::duration<double>(now - first.at).count();
    progress.steps_per_second = static_cast<double>(progress.steps - first.steps) / seconds;
    progress.ns_per_day = (picoseconds - first.picoseconds) / 1000 * to_seconds(24h) / seconds;
  }

 private:
  struct Reading {
    std::chrono::steady_clock::time_point at;
    std::int64_t steps = 0;
    double picoseconds = 0;
  };

  std::deque<Reading> readings_;
};

}  // namespace foldpost::core
