#include "common/server/admission/pacing.hpp"

#include "common/delivery/forward_pace.hpp"
#include "common/net/connection_table.hpp"
#include "common/protocol/peer_clock.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

constexpr Instant kStart{100h};

Duration wait_of(const std::optional<RetryAfter>& retry) {
  return retry.value_or(RetryAfter{}).after.value_or(0s);
}

}  // namespace

TEST_CASE("those turned away are asked back at the server's own pace") {
  Random random = samples::seeded(1);
  Pacer pacer(100);
  std::map<std::int64_t, int> due;
  for (int each = 0; each < 10'000; ++each) {
    ++due[std::chrono::ceil<std::chrono::seconds>(wait_of(pacer.admit_host(kStart, random)))
              .count()];
  }
  CHECK(std::abs(due[0] - 200) <= 1);
  due.erase(0);
  CHECK(due.rbegin()->first <= 100);
  for (const auto& [second, callers] : due) CHECK(callers <= 101);
}

TEST_CASE("no wait is over an hour, and a quiet time clears the book") {
  Random random = samples::seeded(2);
  Appointments book;
  for (int each = 0; each < 10'000; ++each) REQUIRE(book.book(1s, kStart, random) <= 1h);
  CHECK(book.book(1s, kStart + 4s, random) >= 30min);
  CHECK(book.book(1s, kStart + 10s, random) == 2s);
}

TEST_CASE("forwards take what hosts leave, and neither starves the other") {
  Random random = samples::seeded(3);
  const auto served_in_100_seconds = [&](Duration between_hosts) {
    Pacer pacer(100);
    std::pair<int, int> served;
    for (Duration time = 0s; time < 100s; time += 1ms) {
      if (!pacer.admit_forward(kStart + time)) ++served.second;
      if (time % between_hosts == 0s && !pacer.admit_host(kStart + time, random)) ++served.first;
    }
    return served;
  };
  const auto [few_hosts, many_forwards] = served_in_100_seconds(50ms);
  CHECK(few_hosts == 2000);
  CHECK(many_forwards >= 8000);
  const auto [many_hosts, few_forwards] = served_in_100_seconds(1ms);
  CHECK(many_hosts >= 8900);
  CHECK(few_forwards >= 1000);
}

TEST_CASE("callers are forgotten, so new keys cannot fill the memory") {
  Random random = samples::seeded(4);
  CallerRates rates("host", 50);
  for (int each = 0; each < 20'000; ++each) {
    REQUIRE_FALSE(rates.admit(std::to_string(each), kStart + (each * 1ms), random));
  }
  CHECK(rates.remembered() <= 1100);
}

TEST_CASE("places are limited for a host, an address and in all, but not for servers") {
  Random random = samples::seeded(5);
  Slots places("uploads", {.total = 3, .per_address = 2, .per_host = 1});
  const auto reason = [&](const Slots::Claim& claim) {
    const auto retry = places.check(claim, kStart, random);
    if (!retry) places.take(claim);
    return retry.value_or(RetryAfter{}).reason;
  };
  CHECK(reason({"dorm", "ada"}).empty());
  CHECK(reason({"dorm", "ada"}).starts_with("this host"));
  CHECK(reason({"dorm", "bo"}).empty());
  CHECK(reason({"dorm", "cy"}).starts_with("this address"));
  CHECK_FALSE(places.is_contended(kStart));
  CHECK(reason({"home", "di"}).empty());
  CHECK(reason({"lab", "ed"}).starts_with("the server"));
  CHECK(places.is_contended(kStart));
  places.give_back({.address = "dorm", .host = "ada"}, 1s);
  CHECK(reason({"dorm", "cy"}).empty());
  CHECK(reason({.address = "dorm", .host = "a collector", .exempt = true}).empty());
}

TEST_CASE("only a connection that has been idle for a while gives way") {
  net::ConnectionTable table({.total = 2, .per_address = 2});
  std::string closed;
  const auto busy = table.seat("a", kStart, [&] { closed += "busy"; });
  const auto idle = table.seat("a", kStart, [&] { closed += "idle"; });
  busy->become_busy();
  CHECK_FALSE(table.seat("b", kStart + 1s, {}));
  const auto newcomer = table.seat("b", kStart + 1min, {});
  CHECK(newcomer);
  CHECK(closed == "idle");
}

TEST_CASE("forwarding widens while the origin takes all, and falls to one when it does not") {
  Random random = samples::seeded(6);
  const Delivery taken = samples::receipt(samples::parcel(), "origin", 1h, 5);
  ForwardPace pace;
  for (const int size : {1, 2, 4, 8, 8}) {
    CHECK(pace.round_size() == size);
    pace.finish_round(std::vector(size, taken), kStart, random);
  }
  pace.finish_round(std::vector<Delivery>{taken, RetryAfter{.after = 7s}}, kStart, random);
  CHECK(pace.round_size() == 1);
  CHECK(pace.wait().remaining(kStart) == 7s);
  CHECK_FALSE(pace.should_put_off({.after = 7s}, true));
  for (int each = 0; each < 2; ++each) pace.finish_round(std::vector<Delivery>(1), kStart, random);
  CHECK(pace.should_put_off({}, true));
  CHECK_FALSE(pace.should_put_off({}, false));
}

TEST_CASE("a peer's clock is known until our own is stepped") {
  using samples::kIssuedAt;
  PeerClock clock;
  CHECK_FALSE(clock.offset(kIssuedAt, kStart));
  clock.measure(kIssuedAt + 2s, kIssuedAt, kStart);
  CHECK(clock.offset(kIssuedAt, kStart) == 0s);
  clock.measure(kIssuedAt + 72h, kIssuedAt, kStart);
  CHECK(clock.offset(kIssuedAt + 6h, kStart + 6h) == 72h);
  CHECK_FALSE(clock.offset(kIssuedAt + 78h, kStart + 6h));
}

TEST_CASE("a peer's clock that cannot be measured is bounded by what was known of it") {
  using samples::kIssuedAt;
  PeerClock origin;
  origin.recall(kIssuedAt, kIssuedAt + 72h, kStart);
  CHECK(origin.estimate(kIssuedAt + 73h, kStart, nullptr) == kIssuedAt + 1h);
  CHECK(origin.estimate(kIssuedAt + 1h, kStart, nullptr) == kIssuedAt + 1h);
  CHECK(origin.estimate(kIssuedAt - 900h, kStart + 1h, nullptr) == kIssuedAt + 1h);
  PeerClock witness;
  witness.recall(kIssuedAt + 5h, kIssuedAt + 72h, kStart);
  witness.measure(kIssuedAt + 7h, kIssuedAt + 900h, kStart);
  CHECK(origin.estimate(kIssuedAt + 900h, kStart, &witness) == kIssuedAt + 2h);
}

}  // namespace foldpost
