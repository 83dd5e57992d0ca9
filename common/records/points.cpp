#include "common/records/points.hpp"

#include <algorithm>
#include <cmath>

namespace foldpost {
namespace {

constexpr std::int64_t kLeastPercent = 1;
constexpr std::int64_t kUnitsForBonus = 10;
constexpr std::int64_t kGoodPercentForBonus = 80;
constexpr Duration kLeastElapsed = 1s;

/// Exact, where a double would turn 29% of 100 points into 28.
std::int64_t scale(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  return static_cast<std::int64_t>(__int128_t{amount} * part / whole);
}

}  // namespace

bool steps_count(const Unit& unit, std::int64_t steps_done) {
  return steps_done == unit.steps ||
         (unit.divisible && steps_done * 100 >= unit.steps * kLeastPercent);
}

Credit credit_for(const Ticket& ticket, std::int64_t steps_done, Duration elapsed) {
  if (!steps_count(ticket.unit, steps_done)) return {.no_bonus = "the unit was only released"};
  const CreditTerms& terms = ticket.credit;
  Credit credit{.steps = steps_done, .points = scale(terms.base, steps_done, terms.full_steps)};

  const double fraction = static_cast<double>(steps_done) / static_cast<double>(terms.full_steps);
  const double factor =
      std::min(terms.bonus_cap, std::sqrt(terms.bonus_k * to_seconds(ticket.deadline) * fraction /
                                          to_seconds(std::max(elapsed, kLeastElapsed))));
  if (elapsed >= ticket.timeout) {
    credit.no_bonus = fmt::format("it came back after its timeout of {}", describe(ticket.timeout));
  } else if (terms.on_probation.value_or(false)) {
    credit.no_bonus = "one of the donor's results has lately been withdrawn";
  } else if (!terms.good_standing) {
    credit.no_bonus =
        fmt::format("the bonus needs {} good units, and {}% of those taken to be good",
                    kUnitsForBonus, kGoodPercentForBonus);
  } else if (terms.bonus_k == 0 || terms.bonus_cap <= 1) {
    credit.no_bonus = "this project pays no bonus";
  } else if (factor <= 1) {
    credit.no_bonus = "it took too long for the formula to give one";
  } else {
    credit.points = static_cast<std::int64_t>(static_cast<double>(terms.base) * factor *
                                              static_cast<double>(steps_done) /
                                              static_cast<double>(terms.full_steps));
  }
  return credit;
}

std::int64_t unit_share(std::int64_t steps, std::int64_t full_steps) {
  return kWholeUnit - scale(kWholeUnit, full_steps - steps, full_steps);
}

std::int64_t Standing::units_to_bonus() const {
  const std::int64_t needed =
      std::max(kUnitsForBonus * kWholeUnit,
               scale(bad_tickets * kWholeUnit, kGoodPercentForBonus, 100 - kGoodPercentForBonus));
  return std::max<std::int64_t>(0, (needed - good_share + kWholeUnit - 1) / kWholeUnit);
}

bool Standing::earns_bonus() const {
  const std::int64_t taken = good_share + (bad_tickets * kWholeUnit);
  return good_share >= kUnitsForBonus * kWholeUnit &&
         good_share * 100 >= taken * kGoodPercentForBonus;
}

}  // namespace foldpost
