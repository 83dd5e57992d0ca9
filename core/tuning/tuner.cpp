#include "core/tuning/tuner.hpp"

namespace foldpost::core {

// What has not been timed is off. The stream's forces can then be checked against plain ones, and a
// card with no room for a trial takes no processor for nothing.
Tuner::Tuner(Tuning known, GpuSettings open, Instant now, bool is_busy)
    : known_(known),
      open_(open),
      settings_{.spin = open.spin && !is_busy && known.spin.value_or(false),
                .pme_stream = open.pme_stream && known.pme_stream.value_or(false)} {
  if (open.repeats && known.repeats.value_or(true)) settings_.repeats = true;
  if (is_busy) put_off_timing_waits(now);
}

void Tuner::put_off_timing_waits(Instant now) {
  no_timing_waits_before_ = now + retry_after_;
  retry_after_ = std::min(2 * retry_after_, kLongestRetry);
}

std::optional<GpuSettings> Tuner::next_candidate(Instant now, bool is_busy) const {
  GpuSettings candidate = settings_;
  if (open_.spin && now >= no_timing_waits_before_ &&
      (known_.spin != settings_.spin || (settings_.spin && is_busy))) {
    candidate.spin = !candidate.spin;
  } else if (open_.pme_stream && !known_.pme_stream) {
    candidate.pme_stream = true;
  } else if (open_.repeats && !known_.repeats) {
    candidate.repeats.reset();
  } else {
    return std::nullopt;
  }
  return candidate;
}

bool Tuner::judge(const GpuSettings& candidate, double speed, Instant now, bool was_busy) {
  if (candidate.repeats != settings_.repeats) {
    if (speed >= kWorthNotRepeating) settings_ = candidate;
    known_.repeats = settings_.repeats.has_value();
  } else if (candidate.spin == settings_.spin) {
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
