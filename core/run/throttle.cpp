#include "core/run/throttle.hpp"

#include <algorithm>

namespace foldpost::core {
namespace {

constexpr Duration kLongestRest = 250ms;
/// So that a long rest for another reason does not buy a long spell at full speed.
constexpr Duration kMostCredit = 250ms;

}  // namespace

Duration Throttle::rest_due() const {
  if (cooling_) return kLongestRest;
  return std::clamp(std::chrono::floor<Duration>(owed_), Duration::zero(), kLongestRest);
}

void Throttle::worked(Length length) {
  owed_ += length * (100 - pace_.duty) / pace_.duty;
}

void Throttle::rested(Length length) {
  owed_ = std::max<Length>(owed_ - length, -kMostCredit);
}

void Throttle::note_temperature(std::optional<double> celsius) {
  cooling_ = celsius && pace_.max_temperature &&
             *celsius >= static_cast<double>(*pace_.max_temperature) - (cooling_ ? kCoolBy : 0);
}

}  // namespace foldpost::core
