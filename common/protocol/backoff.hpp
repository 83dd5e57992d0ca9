#pragma once

#include <optional>

#include "common/base/json.hpp"
#include "common/crypto/random.hpp"

namespace foldpost {

/// A Backoff as it is kept over a restart, when only the calendar carries on.
struct SavedBackoff {
  std::int64_t failures = 0;
  Time saved_at;
  Duration remaining{};
};

/// When one server may next be tried. Waits double up to a cap, times a random 0.75 to 1.
class Backoff {
 public:
  static constexpr Duration kFirstWait = 1s;
  static constexpr Duration kLongestWait = 512s;
  /// The most that a server can ask for.
  static constexpr Duration kLongestRequest = 1h;

  explicit Backoff(Duration cap = kLongestWait) : cap_(cap) {}

  /// `requested` is the server's own word on when to come back; it has spread those times already.
  void fail(Instant now, Random& random, std::optional<Duration> requested = std::nullopt);
  void succeed() { *this = Backoff(cap_); }

  [[nodiscard]] std::int64_t failures() const { return failures_; }
  /// Zero once the server may be tried.
  [[nodiscard]] Duration remaining(Instant now) const;

  [[nodiscard]] SavedBackoff save(Instant now, Time calendar) const;
  /// A calendar that has stepped can shorten the wait, but never lengthens it.
  static Backoff restore(const SavedBackoff& saved, Instant now, Time calendar);

 private:
  Duration cap_;
  std::int64_t failures_ = 0;
  std::optional<Instant> until_;
};

}  // namespace foldpost
