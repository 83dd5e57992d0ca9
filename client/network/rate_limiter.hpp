#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "common/base/time.hpp"

namespace foldpost {

/// Spaces pieces of data out to a rate, in the order that they ask. It does no I/O.
class RateLimiter {
 public:
  /// How long to wait before `bytes` pass.
  Duration book(std::int64_t bytes, std::int64_t bytes_per_second, Instant now) {
    // Makes up for sleeps that last too long, but saves nothing up while idle.
    constexpr Duration kSlack = 50ms;
    const Precise start = std::max<Precise>(free_at_, now.time_since_epoch() - kSlack);
    free_at_ = start + (Precise(1s) * bytes / bytes_per_second);
    return std::max(std::chrono::floor<Duration>(free_at_) - now.time_since_epoch(),
                    Duration::zero());
  }

 private:
  using Precise = std::chrono::nanoseconds;

  Precise free_at_ = Precise::min();
};

}  // namespace foldpost
