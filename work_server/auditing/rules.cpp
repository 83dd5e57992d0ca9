#include "work_server/auditing/rules.hpp"

#include <cmath>
#include <ranges>

namespace foldpost::audit_rules {
namespace {

constexpr Duration kShortestStretch = 10min;
constexpr std::int64_t kEnoughStretches = 10;
/// The chance for a proven donor's unit of so many, and the least share of that for a shorter unit.
constexpr double kLeastChance = 0.14;
constexpr double kLeastScale = 1.0 / 6;
constexpr double kAlwaysAudited = 3;
constexpr std::int64_t kProbationResults = 10;
/// Each that is withdrawn brings as many more. With ten, a card that errs in a tenth of its units
/// would have them all replayed.
constexpr std::int64_t kReviewedResults = 5;
/// A GPU that is timing its settings does not repeat.
constexpr double kMostUnrepeatable = 0.03;
constexpr std::int64_t kMostReplays = 4;
/// Of another's. The median over 500 waters varies by about 7%.
constexpr double kLeastSpreadRatio = 0.72;

bool is_repeatable(const Stretch& stretch) {
  return stretch.seed.has_value();
}

/// Each step is as likely as any other, however the host has cut them.
std::optional<std::size_t> draw_stretch(std::span<const Stretch> all, std::int64_t end_step,
                                        Random& random) {
  std::vector<double> steps;
  for (std::size_t place = 0; place < all.size(); ++place) {
    const std::int64_t end = place + 1 < all.size() ? all[place + 1].first_step : end_step;
    steps.push_back(is_repeatable(all[place]) ? static_cast<double>(end - all[place].first_step)
                                              : 0);
  }
  const auto whole = static_cast<double>(end_step - all.front().first_step);
  if (std::ranges::fold_left(steps, 0.0, std::plus()) < (1 - kMostUnrepeatable) * whole)
    return std::nullopt;
  return std::discrete_distribution<std::size_t>(steps.begin(), steps.end())(random);
}

bool rows_agree(std::span<const double> one, std::span<const double> other, double tolerance) {
  double largest = 0;
  for (const double value : other) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::ranges::equal(one, other, [&](double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) ||
           std::abs(a - b) <= tolerance * largest;
  });
}

bool agree(const Answer& one, const Answer& other, std::string_view precision) {
  const auto [less, more] = std::minmax({one.spread.value_or(0), other.spread.value_or(0)});
  return one.digest == other.digest && less >= kLeastSpreadRatio * more &&
         rows_agree(one.rows, other.rows, precision == "single" ? 1e-5 : 1e-9);
}

}  // namespace

std::int64_t count_stretches(std::int64_t steps, double step_s,
                             std::optional<std::int64_t> least_steps) {
  const std::int64_t least =
      least_steps.value_or(std::llround(std::ceil(to_seconds(kShortestStretch) / step_s)));
  return std::clamp<std::int64_t>(steps / least, 1, kMostStretches);
}

Trust Trust::after_error() {
  return {.probation = kProbationResults, .to_review = kReviewedResults};
}

double chance_of_audit(const Trust& trust, std::int64_t stretches) {
  // With fewer stretches each audit costs more of a unit.
  const double scale =
      std::clamp(static_cast<double>(stretches) / kEnoughStretches, kLeastScale, 1.0);
  return scale *
         std::clamp(kAlwaysAudited / static_cast<double>(trust.passed + 1), kLeastChance, 1.0);
}

std::span<const Stretch> AuditPlan::replayed() const {
  return std::span(stretches).last(start == StartState::held ? 1 : stretches.size());
}

bool AuditPlan::can_be_run() const {
  return std::ranges::all_of(replayed(), is_repeatable);
}

bool AuditPlan::can_start_at_unit() const {
  return std::ranges::all_of(stretches, is_repeatable);
}

Verified AuditPlan::proof() const {
  if (!kind) return Verified::rerun;
  return next || start == StartState::held ? Verified::stretch : Verified::whole;
}

std::optional<AuditPlan> plan_audit(const Evidence& result, const Trust& trust, Random& random) {
  auto rerun = result.spread.transform([](double own) { return AuditPlan{.spread = own}; });
  // A replay may find no second device to decide it, and any two can decide a rerun.
  if (result.has_spread_too_little) return rerun;
  if (!result.chain) return result.needs_whole ? rerun : std::nullopt;
  const auto& [kind, all] = *result.chain;
  const bool is_first_due = !trust.has_had_whole && !result.is_small;
  if ((result.needs_whole || is_first_due) && std::ranges::all_of(all, is_repeatable))
    return AuditPlan{
        .kind = kind, .stretches = all, .passes = result.is_small ? 1 : kEnoughStretches};
  if (result.needs_whole && rerun) return rerun;
  if (!result.needs_whole &&
      !std::bernoulli_distribution(chance_of_audit(trust, result.stretches))(random))
    return std::nullopt;
  return draw_stretch(all, result.end_step, random).transform([&](std::size_t drawn) {
    return AuditPlan{
        .kind = kind,
        .stretches = {std::from_range, all | std::views::take(drawn + 1)},
        .next = drawn + 1 < all.size() ? std::optional(all[drawn + 1]) : std::nullopt,
        .start = drawn > 0 ? StartState::wanted : StartState::unit,
        .passes =
            result.is_small ? 1 : std::max<std::int64_t>(kEnoughStretches / result.stretches, 1)};
  });
}

Duration wait_before_replay(Random& random) {
  return from_seconds(
      std::uniform_real_distribution(to_seconds(30min), to_seconds(kLongestWait))(random));
}

Ruling rule_on(const Answer& host, std::span<const Answer> replays, std::int64_t failures,
               std::string_view precision) {
  const auto siding_with = [&](const Answer& answer) {
    return std::ranges::count_if(
        replays, [&](const Answer& each) { return agree(each, answer, precision); });
  };
  const auto won_by = [&](const Answer& answer, Finding finding) {
    Ruling ruling{.finding = finding};
    for (std::size_t place = 0; place < replays.size(); ++place) {
      // Water may move further by chance, and skipping steps cannot make it.
      if (!agree(replays[place], answer, precision) && replays[place].spread <= answer.spread)
        ruling.outvoted.push_back(place);
    }
    return ruling;
  };
  if (siding_with(host) > 0) return won_by(host, Finding::passed);
  for (const Answer& replay : replays) {
    if (siding_with(replay) > 1) return won_by(replay, Finding::withdrawn);
  }
  return {.finding = std::ssize(replays) + failures < kMostReplays ? Finding::needs_replay
                                                                   : Finding::undecided};
}

bool fails_to_repeat(std::int64_t agreed, std::int64_t differed) {
  constexpr std::int64_t kEnoughToTell = 2;
  return differed >= kEnoughToTell && differed > agreed;
}

std::optional<bool> has_spread_too_little(const Sample& spread, std::span<const Sample> others) {
  constexpr std::size_t kFewestDonors = 2;
  /// In nm^2. Ice only rattles, however long it runs.
  constexpr double kLeastSpread = 0.015;
  constexpr double kMostStepRatio = 4;
  /// Water first rattles and then flows, so a short unit overstates a long one.
  constexpr double kExponentForLonger = 0.8;
  std::vector<double> expected;
  for (const Sample& other : others) {
    const double ratio = static_cast<double>(spread.steps) / static_cast<double>(other.steps);
    if (ratio > kMostStepRatio || ratio < 1 / kMostStepRatio) continue;
    const double scaled = other.value * std::min(ratio, std::pow(ratio, kExponentForLonger));
    expected.push_back(other.value < kLeastSpread ? 0 : scaled);
  }
  if (expected.size() < kFewestDonors) return std::nullopt;
  const auto middle = expected.begin() + ((std::ssize(expected) - 1) / 2);
  std::ranges::nth_element(expected, middle);
  if (*middle < kLeastSpread) return std::nullopt;
  return spread.value < kLeastSpreadRatio * *middle;
}

bool is_too_fast(const Sample& time, std::span<const Sample> others) {
  // Most hosts are slowed by their owners' rules, so only the fastest of several says much.
  constexpr std::size_t kFewestDonors = 5;
  constexpr double kMostOverFastest = 1.5;
  const auto speed_of = [](const Sample& each) {
    return static_cast<double>(each.steps) / each.value;
  };
  return others.size() >= kFewestDonors &&
         speed_of(time) >
             kMostOverFastest * std::ranges::max(others | std::views::transform(speed_of));
}

}  // namespace foldpost::audit_rules
