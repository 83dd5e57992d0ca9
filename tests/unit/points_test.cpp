#include "common/records/points.hpp"

#include "tests/unit/samples.hpp"

namespace foldpost {

TEST_CASE("base 55,000 with a deadline of two days, back in two hours, earns 233,345") {
  const Credit credit = credit_for(samples::ticket(), 1000, 2h);
  CHECK(credit.points == 233'345);
  CHECK_FALSE(credit.no_bonus);
}

TEST_CASE("a part of a unit earns at the rate of the whole") {
  CHECK(credit_for(samples::ticket(), 500, 1h).points == 116'672);
}

TEST_CASE("the bonus is capped, however little time has passed") {
  for (const Duration elapsed : {Duration(-1h), Duration(0s), Duration(1min)}) {
    CHECK(credit_for(samples::ticket(), 1000, elapsed).points == 20 * 55'000);
  }
}

TEST_CASE("base credit comes with the reason that there is no bonus") {
  Ticket ticket = samples::ticket();
  Duration elapsed = 2h;
  std::string reason;
  SUBCASE("timeout") {
    elapsed = 24h;
    reason = "timeout";
  }
  SUBCASE("standing") {
    ticket.credit.good_standing = false;
    reason = "10 good units";
  }
  SUBCASE("slow") {
    ticket.timeout = 48h;
    elapsed = 40h;
    reason = "too long";
  }
  const Credit credit = credit_for(ticket, 1000, elapsed);
  CHECK(credit.points == 55'000);
  CHECK(credit.no_bonus.value_or("").contains(reason));
}

TEST_CASE("base credit for a part is rounded down exactly") {
  Ticket ticket = samples::ticket();
  ticket.credit = {.base = 100, .full_steps = 1000};
  for (std::int64_t steps = 10; steps <= 1000; ++steps) {
    CHECK(credit_for(ticket, steps, 1h).points == steps / 10);
  }
}

TEST_CASE("under 1% of a unit, or part of an indivisible one, counts for nothing") {
  Unit unit = samples::ticket().unit;
  CHECK_FALSE(steps_count(unit, 0));
  CHECK_FALSE(steps_count(unit, 9));
  CHECK(steps_count(unit, 10));
  unit.divisible = false;
  CHECK_FALSE(steps_count(unit, 999));
  CHECK(steps_count(unit, 1000));
}

TEST_CASE("good standing takes ten good units, and 80% of those taken") {
  CHECK_FALSE(Standing{.good_share = (10 * kWholeUnit) - 1}.earns_bonus());
  CHECK(Standing{.good_share = 30 * unit_share(1, 3)}.earns_bonus());
  CHECK(Standing{.good_share = 12 * kWholeUnit, .bad_tickets = 3}.earns_bonus());
  CHECK_FALSE(Standing{.good_share = 12 * kWholeUnit, .bad_tickets = 4}.earns_bonus());
}

}  // namespace foldpost
