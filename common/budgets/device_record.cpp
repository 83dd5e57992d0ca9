#include "common/budgets/device_record.hpp"

#include <algorithm>
#include <cmath>

namespace foldpost {
namespace {

/// Results fade over this much time computing.
constexpr Duration kMemory = 24h;
/// So that a host with forged results cannot pass for a whole fleet.
constexpr double kMaxSpeed = 50;
/// One holiday must not shrink a device's units to nothing.
constexpr double kLeastHours = 1.0 / 24;

}  // namespace

void Stopwatch::beat(std::int64_t steps, Time now, Duration lapse) {
  if (set_up_) {
    stop(steps, now, lapse);
    return;
  }
  set_up_ = std::max(now - issued_at_, Duration::zero());
  heard_at_ = now;
  steps_ = steps;
}

void Stopwatch::stop(std::int64_t steps, Time now, Duration lapse) {
  if (const Duration gap = now - heard_at_; gap >= Duration::zero() && gap <= lapse) {
    computing_ += gap;
    timed_steps_ += steps - steps_;
  }
  heard_at_ = now;
  steps_ = steps;
}

std::optional<double> Stopwatch::speed(double step_cost) const {
  if (computing_ <= 0s || timed_steps() <= 0) return std::nullopt;
  return std::min(static_cast<double>(timed_steps()) * step_cost / to_seconds(computing_),
                  kMaxSpeed);
}

bool Stopwatch::is_unbroken() const {
  return computing_ == held() && steps_ > 0 && timed_steps() * 100 >= steps_ * 99;
}

void DeviceRecord::learn(const Stopwatch& watch, double step_cost) {
  const double seconds = to_seconds(watch.computing());
  if (seconds <= 0 || watch.timed_steps() <= 0) return;
  const double kept = std::exp(-seconds / to_seconds(kMemory));
  work_s = (work_s * kept) + (static_cast<double>(watch.timed_steps()) * step_cost);
  computing_s = (computing_s * kept) + seconds;
  held_s = (held_s * kept) + std::max(to_seconds(watch.held()), seconds);
  measured_at = watch.heard_at();
}

std::optional<double> DeviceRecord::speed() const {
  if (computing_s <= 0) return std::nullopt;
  return std::min(work_s / computing_s, kMaxSpeed);
}

std::optional<double> DeviceRecord::hours() const {
  if (held_s <= 0) return std::nullopt;
  return std::max(computing_s / held_s, kLeastHours);
}

}  // namespace foldpost
