#pragma once

#include <span>

#include "common/delivery/dispatcher.hpp"

namespace foldpost {

/// Servers are few, so they may try each other more often than hosts do.
inline constexpr Duration kLongestPeerWait = 60s;

/// How fast a collector forwards to one origin: in rounds of its oldest results, sent side by side.
/// A round doubles while the origin takes all, and falls to one result when it does not. No I/O.
class ForwardPace {
 public:
  static constexpr std::int64_t kWidestRound = 8;
  /// How long a result that seems to be the trouble lets the others go first.
  static constexpr Duration kPutOffFor = 60s;

  [[nodiscard]] std::int64_t round_size() const { return round_size_; }
  void finish_round(std::span<const Delivery> answers, Instant now, Random& random);

  [[nodiscard]] const Backoff& wait() const { return wait_; }
  /// Whether the origin named the wait. If not, a sign that it is back may cut the wait short.
  [[nodiscard]] bool wait_was_asked_for() const { return asked_for_; }
  /// For an answer of the round just finished. `origin_is_up`: it serves its journal.
  [[nodiscard]] bool should_put_off(const RetryAfter& answer, bool origin_is_up) const;

 private:
  std::int64_t round_size_ = 1;
  Backoff wait_{kLongestPeerWait};
  bool asked_for_ = false;
};

}  // namespace foldpost
