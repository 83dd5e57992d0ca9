#include "core/tuner.hpp"

namespace foldpost::core {

// Without the stream, forces are computed one after another, so the others are checked against it.
Tuner::Tuner(Tuning known, GpuSettings open, Instant now, bool is_busy)
    : known_(known),
      open_(open),
      settings_{.spin = open.spin && !is_busy && known.spin.value_or(true),
                .pme_stream = open.pme_stream && known.pme_stream.value_or(false)} {
  if (is_busy) put_off_timing_waits(now);
}

void Tuner::put_off_timing_waits(Instant now) {
  no_timing_waits_before_ = now + retry_after_;
  retry_after_ = std::min(2 * retry_after_, kLongestRetry);
}

std::optional<GpuSettings> Tuner::next_candidate(Instant now, bool is_busy) const {
  const GpuSettings other_waiting{.spin = !settings_.spin, .pme_stream = settings_.pme_stream};
  const bool may_time_waiting = open_.spin && now >= no_timing_waits_before_;
  if (may_time_waiting && settings_.spin && is_busy) return other_waiting;
  if (open_.pme_stream && !known_.pme_stream) {
    return GpuSettings{.spin = settings_.spin, .pme_stream = true};
  }
  if (may_time_waiting && known_.spin != settings_.spin) return other_waiting;
  return std::nullopt;
}

bool Tuner::judge(const GpuSettings& candidate, double speed, Instant now, bool was_busy) {
  if (candidate.spin == settings_.spin) {
    if (speed > 1) settings_ = candidate;
    known_.pme_stream = settings_.pme_stream;
  } else {
    if (speed >= (candidate.spin ? kWorthSpinning : 1 / kWorthSpinning)) settings_ = candidate;
    if (was_busy) {
      put_off_timing_waits(now);
    } else {
      known_.spin = settings_.spin;
      retry_after_ = kFirstRetry;
    }
  }
  return settings_ == candidate;
}

}  // namespace foldpost::core
