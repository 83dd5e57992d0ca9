#include "common/server/web/throttle.hpp"

namespace foldpost::web {
namespace {

constexpr Throttle::Seconds kLookEvery = 200ms;
/// In threads at work.
constexpr double kBusyLoad = 0.25;
/// Time that nobody has used is saved up for this long, so that a lone reader does not wait.
constexpr Throttle::Seconds kMostSaved = 1s;

}  // namespace

Throttle::Seconds Throttle::delay(Moment now) {
  return std::min(debt(now), kLookEvery);
}

Throttle::Seconds Throttle::debt(Moment now) {
  const std::scoped_lock lock(mutex_);
  if (now - looked_at_ >= kLookEvery) {
    const double load = load_();
    is_busy_ = load - load_seen_ > kBusyLoad * (now - looked_at_).count();
    load_seen_ = load;
    looked_at_ = now;
  }
  paid_until_ = is_busy_ ? std::max(paid_until_, now - kMostSaved) : now - kMostSaved;
  return std::max(paid_until_ - now, Seconds::zero());
}

void Throttle::charge(Seconds cost) {
  const std::scoped_lock lock(mutex_);
  paid_until_ += cost / cores_;
}

}  // namespace foldpost::web
