#include <doctest/doctest.h>

#include "tests/unit/samples.hpp"
#include "work_server/auditing/rules.hpp"

namespace foldpost::audit_rules {
namespace {

Answer saying(std::string_view what, std::vector<double> rows = {}) {
  return {.digest = sha256(what), .rows = std::move(rows)};
}

Ruling ruling_on(const Answer& host, const std::vector<Answer>& replays) {
  return rule_on(host, replays, 0, "mixed");
}

Evidence result_cut_at(const std::vector<std::int64_t>& first_steps) {
  Chain chain;
  for (const std::int64_t step : first_steps)
    chain.stretches.push_back({.first_step = step, .seed = 1});
  return {.end_step = 1000, .stretches = kMostStretches, .chain = chain};
}

}  // namespace

TEST_CASE("one mismatch decides nothing, and two answers that agree decide an audit") {
  const Answer host = saying("a");
  CHECK(ruling_on(host, {saying("a")}).finding == Finding::passed);
  CHECK(ruling_on(host, {saying("b")}).finding == Finding::needs_replay);
  CHECK(ruling_on(host, {saying("b"), saying("c")}).finding == Finding::needs_replay);
  CHECK(ruling_on(host, {saying("b"), saying("a")}).outvoted == std::vector<std::size_t>{0});
  const Ruling withdrawn = ruling_on(host, {saying("b"), saying("c"), saying("b")});
  CHECK(withdrawn.finding == Finding::withdrawn);
  CHECK(withdrawn.outvoted == std::vector<std::size_t>{1});
  const Ruling undecided = ruling_on(host, {saying("b"), saying("c"), saying("d"), saying("e")});
  CHECK(undecided.finding == Finding::undecided);
  CHECK(undecided.outvoted.empty());
}

TEST_CASE("a rerun is outvoted only if its water has moved too little") {
  const Answer host{.spread = 0.05};
  CHECK(ruling_on(host, {{.spread = 0.1}, {.spread = 0.06}}).outvoted.empty());
  CHECK(ruling_on(host, {{.spread = 0.02}, {.spread = 0.06}}).outvoted ==
        std::vector<std::size_t>{0});
}

TEST_CASE("a series may differ in its last digits, and no more") {
  const Answer host = saying("a", {1, -1e6});
  CHECK(ruling_on(host, {saying("a", {1, -1e6 + 1e-5})}).finding == Finding::passed);
  for (const double other : {-1e6 + 0.1, std::nan("")})
    CHECK(ruling_on(host, {saying("a", {1, other})}).finding == Finding::needs_replay);
}

TEST_CASE("every step is as likely to be replayed, however a host cuts its unit") {
  Random random = samples::seeded(1);
  int of_long_one = 0;
  for (int draw = 0; draw < 1000; ++draw) {
    const auto plan =
        plan_audit(result_cut_at({0, 1, 2, 3, 4, 100}), {.has_had_whole = true}, random);
    of_long_one += plan && !plan->next ? 1 : 0;
  }
  CHECK(of_long_one > 860);
  CHECK(of_long_one < 940);
}

TEST_CASE("a unit with many steps that cannot be repeated is not called replayed") {
  Random random = samples::seeded(1);
  for (const auto& [second, is_audited] : {std::pair(20, true), std::pair(100, false)}) {
    Evidence result = result_cut_at({0, second});
    if (result.chain) result.chain->stretches.front().seed.reset();
    CHECK(plan_audit(result, {}, random).has_value() == is_audited);
  }
}

TEST_CASE("a proven donor is audited less, but never not at all") {
  CHECK(chance_of_audit({}, kMostStretches) == 1);
  CHECK(chance_of_audit({.passed = 1'000'000}, kMostStretches) == doctest::Approx(0.14));
  CHECK(chance_of_audit({.passed = 1'000'000}, 1) == doctest::Approx(0.14 / 6));
}

TEST_CASE("water is judged by two other donors' at a like length, and ice not at all") {
  const std::vector<Sample> water{{.steps = 1000, .value = 0.076}, {.steps = 500, .value = 0.037}};
  CHECK(has_spread_too_little({.steps = 1000, .value = 0.072}, water) == false);
  CHECK(has_spread_too_little({.steps = 1000, .value = 0.037}, water) == true);
  CHECK(!has_spread_too_little({.steps = 1000, .value = 0.037}, std::span(water).first(1))
             .has_value());
  CHECK(!has_spread_too_little({.steps = 100'000, .value = 0.037}, water).has_value());
  const std::vector<Sample> ice(3, {.steps = 1000, .value = 0.008});
  CHECK(!has_spread_too_little({.steps = 4000, .value = 0.008}, ice).has_value());
}

TEST_CASE("a result is too fast only beside the fastest of five other donors") {
  std::vector<Sample> others(4, {.steps = 1000, .value = 9000});
  CHECK(!is_too_fast({.steps = 1000, .value = 100}, others));
  others.push_back({.steps = 1000, .value = 3000});
  CHECK(!is_too_fast({.steps = 1000, .value = 2500}, others));
  CHECK(is_too_fast({.steps = 1000, .value = 1500}, others));
}

}  // namespace foldpost::audit_rules
