#pragma once

#include "common/delivery/dispatcher.hpp"

namespace foldpost::bench {

enum class Policy : std::uint8_t {
  /// The production back-off.
  foldpost,
  /// The baseline: the same doubling and cap, with no jitter and no heed of Retry-After.
  doubling,
};
BOOST_DESCRIBE_ENUM(Policy, foldpost, doubling)

/// One client's wait for one server.
class Wait {
 public:
  void fail(Policy policy, std::optional<Duration> requested, Instant now, Random& random) {
    if (policy == Policy::foldpost) {
      note_failure(backoff_, requested, now, random);
      return;
    }
    plain_until_ = now + plain_wait_;
    plain_wait_ = std::min(2 * plain_wait_, Backoff::kLongestWait);
  }
  void succeed() { *this = {}; }
  [[nodiscard]] Duration remaining(Instant now) const {
    return std::max(backoff_.remaining(now), plain_until_ - now);
  }

 private:
  Backoff backoff_;
  Duration plain_wait_ = Backoff::kFirstWait;
  Instant plain_until_;
};

}  // namespace foldpost::bench
