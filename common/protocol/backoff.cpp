#include "common/protocol/backoff.hpp"

#include <algorithm>

namespace foldpost {

void Backoff::fail(Instant now, Random& random, std::optional<Duration> requested) {
  constexpr std::int64_t kMaxDoublings = 30;
  const Duration full =
      std::min(cap_, kFirstWait * (std::int64_t{1} << std::min(failures_, kMaxDoublings)));
  std::uniform_int_distribution<Duration::rep> jitter(full.count() * 3 / 4, full.count());
  ++failures_;
  until_ = now + (requested ? std::clamp(*requested, kFirstWait, kLongestRequest)
                            : Duration{jitter(random)});
}

Duration Backoff::remaining(Instant now) const {
  return until_ ? std::max(*until_ - now, Duration::zero()) : Duration::zero();
}

SavedBackoff Backoff::save(Instant now, Time calendar) const {
  return {.failures = failures_, .saved_at = calendar, .remaining = remaining(now)};
}

Backoff Backoff::restore(const SavedBackoff& saved, Instant now, Time calendar) {
  Backoff backoff;
  backoff.failures_ = std::max<std::int64_t>(saved.failures, 0);
  const Duration passed = std::max(calendar - saved.saved_at, Duration::zero());
  backoff.until_ = now + std::min(saved.remaining, kLongestRequest) - passed;
  return backoff;
}

}  // namespace foldpost
