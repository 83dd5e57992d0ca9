#include "common/protocol/backoff.hpp"

#include <set>

#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

constexpr Instant kNow{1h};

}  // namespace

TEST_CASE("waits double up to 512 s, times a random 0.75 to 1") {
  Random random = samples::seeded(1);
  std::set<Duration> longest;
  for (int host = 0; host < 200; ++host) {
    Backoff backoff;
    for (Duration full = 1s; backoff.failures() < 80; full = std::min<Duration>(2 * full, 512s)) {
      backoff.fail(kNow, random);
      REQUIRE(backoff.remaining(kNow) >= full * 3 / 4);
      REQUIRE(backoff.remaining(kNow) <= full);
    }
    longest.insert(backoff.remaining(kNow));
  }
  CHECK(longest.size() > 190);
  CHECK(*longest.begin() < 394s);
  CHECK(*longest.rbegin() > 502s);
}

TEST_CASE("a success ends the wait and starts the doubling again") {
  Random random = samples::seeded(2);
  Backoff backoff;
  for (int failure = 0; failure < 9; ++failure) backoff.fail(kNow, random);
  backoff.succeed();
  CHECK(backoff.remaining(kNow) == 0s);
  backoff.fail(kNow, random);
  CHECK(backoff.remaining(kNow) <= 1s);
}

TEST_CASE("a server's own wait is kept to, from a second to an hour") {
  Random random = samples::seeded(3);
  for (const auto& [asked, kept] :
       {std::pair(90s, 90s), std::pair(-5s, 1s), std::pair(999'999s, 3600s)}) {
    Backoff backoff;
    backoff.fail(kNow, random, asked);
    CHECK(backoff.remaining(kNow) == kept);
  }
}

TEST_CASE("a restart keeps the wait, and a stepped calendar never lengthens it") {
  Random random = samples::seeded(4);
  Backoff backoff;
  backoff.fail(kNow, random, 100s);
  const SavedBackoff saved = backoff.save(kNow, samples::kIssuedAt);
  const auto after = [&](Duration passed) {
    return Backoff::restore(saved, Instant{}, samples::kIssuedAt + passed).remaining(Instant{});
  };
  CHECK(after(30s) == 70s);
  CHECK(after(365 * 24h) == 0s);
  CHECK(after(-365 * 24h) == 100s);
}

}  // namespace foldpost
