#include "common/budgets/step_cost.hpp"

#include <algorithm>
#include <cmath>

namespace foldpost {
namespace {

/// What the estimate from the atoms is worth, and what one pair and all of them can be worth. The
/// last lets a cost follow the fleet as its cards change.
constexpr double kEstimateEvidenceS = 600;
constexpr double kMaxPairEvidenceS = 3600;
constexpr double kMaxEvidenceS = 200 * kMaxPairEvidenceS;
/// A shorter unit is mostly transfers and waiting, and counts for less than its length.
constexpr double kShortUnitS = 60;
/// A host that dawdles over one project cannot seem more than this far off, as a logarithm.
constexpr double kMaxSurprise = 1;
constexpr double kMaxFactor = 1e4;

}  // namespace

// A Kalman update of the two logarithms, with each variance the inverse of its evidence.
void compare_costs(StepCost& first, const TimedUnit& of_first, StepCost& second,
                   const TimedUnit& of_second) {
  const double seconds = std::min({of_first.seconds, of_second.seconds, kMaxPairEvidenceS});
  if (seconds <= 0) return;
  const auto pace = [](const StepCost& cost, const TimedUnit& unit) {
    return unit.seconds / (unit.usual_cost_s * cost.factor);
  };
  const auto variance = [](const StepCost& cost) {
    return 1 / (cost.evidence_s + kEstimateEvidenceS);
  };
  const double surprise = std::clamp(std::log(pace(first, of_first) / pace(second, of_second)),
                                     -kMaxSurprise, kMaxSurprise);
  const double noise = 1 / (seconds * std::min(1.0, seconds / kShortUnitS));
  const double total = variance(first) + variance(second) + noise;
  const auto move = [&](StepCost& cost, double by) {
    const double own = variance(cost);
    cost.factor = std::clamp(cost.factor * std::exp(by * own / total), 1 / kMaxFactor, kMaxFactor);
    cost.evidence_s = std::min(cost.evidence_s + (1 / (total - own)), kMaxEvidenceS);
  };
  move(first, surprise);
  move(second, -surprise);
}

}  // namespace foldpost
