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
    if (last_ && !offset(ours, now)) earlier_ = last_;
    last_ = {.offset = offset_between(theirs, ours), .ours = ours, .at = now};
  }
  /// A measurement from before this process started.
  void recall(Time theirs, Time ours, Instant now) {
    earlier_ = {.offset = offset_between(theirs, ours), .ours = ours, .at = now};
  }

  /// What to add to our time to get theirs. Empty if it was never measured, or our clock has been
  /// stepped since: that may well have put it right.
  [[nodiscard]] std::optional<Duration> offset(Time ours, Instant now) const {
    if (!last_ || std::chrono::abs((ours - last_->ours) - (now - last_->at)) > kTolerance) {
      return std::nullopt;
    }
    return last_->offset;
  }

  /// The best guess while there is no offset. It is never before what that server last told us.
  /// `witness` is a third server, whose clock we do have a measure of.
  [[nodiscard]] Time estimate(Time ours, Instant now, const PeerClock* witness) const {
    const auto& known = last_ ? last_ : earlier_;
    if (!known) return ours;
    const Time earliest = known->ours + known->offset + (now - known->at);
    Time guess = ours;
    if (witness != nullptr && witness->earlier_) {
      // The witness may be wrong too, so only how far it has moved counts.
      guess += known->offset + witness->offset(ours, now).value_or(Duration::zero()) -
               witness->earlier_->offset;
    } else if (!last_ && ours >= known->ours) {
      // A clock that was wrong before a restart is most likely as wrong after it.
      guess += known->offset;
    }
    return guess < earliest - kTolerance ? earliest : guess;
  }

 private:
  static Duration offset_between(Time theirs, Time ours) {
    return std::chrono::abs(theirs - ours) > kTolerance ? theirs - ours : Duration::zero();
  }

  struct Measurement {
    Duration offset;
    Time ours;
    Instant at;
  };

  std::optional<Measurement> last_;
  /// From before this process started, or before our clock was last stepped.
  std::optional<Measurement> earlier_;
};

}  // namespace foldpost
