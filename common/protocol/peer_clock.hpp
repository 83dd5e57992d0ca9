#pragma once

#include <optional>

#include "common/base/time.hpp"

namespace foldpost {

/// Another server's clock, as seen from here. A collector times results by their origin's clock,
/// so that its own being wrong neither adds to a volunteer's points nor takes from them.
class PeerClock {
 public:
  /// A smaller difference may be only the time that a message took.
  static constexpr Duration kTolerance = 1min;

  void measure(Time theirs, Time ours, Instant now) {
    const Duration offset = theirs - ours;
    last_ = {.offset = std::chrono::abs(offset) > kTolerance ? offset : Duration::zero(),
             .ours = ours,
             .at = now};
  }

  /// What to add to our time to get theirs. Empty if it was never measured, or our clock has been
  /// stepped since: that may well have put it right.
  [[nodiscard]] std::optional<Duration> offset(Time ours, Instant now) const {
    if (!last_ || std::chrono::abs((ours - last_->ours) - (now - last_->at)) > kTolerance) {
      return std::nullopt;
    }
    return last_->offset;
  }

 private:
  struct Measurement {
    Duration offset;
    Time ours;
    Instant at;
  };

  std::optional<Measurement> last_;
};

}  // namespace foldpost
