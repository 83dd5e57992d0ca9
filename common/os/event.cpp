#include "common/os/event.hpp"

#include <utility>

namespace foldpost::os {

Event::Mark Event::mark() const {
  const std::scoped_lock lock(mutex_);
  return mark_;
}

void Event::raise() {
  std::unique_lock lock(mutex_);
  ++mark_;
  const auto listeners = std::exchange(listeners_, {});
  lock.unlock();
  raised_.notify_all();
  for (const auto& each : listeners) {
    if (const auto listener = each.lock()) (*listener)();
  }
}

void Event::wait(Mark seen, Duration limit, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  raised_.wait_for(lock, stop, limit, [&] { return mark_ != seen; });
}

void Event::listen(Mark seen, const std::shared_ptr<Listener>& listener) {
  std::unique_lock lock(mutex_);
  if (mark_ != seen) {
    lock.unlock();
    (*listener)();
    return;
  }
  std::erase_if(listeners_, [](const auto& each) { return each.expired(); });
  listeners_.push_back(listener);
}

void pause_for(Duration length, const std::stop_token& stop) {
  Event never;
  never.wait(never.mark(), length, stop);
}

}  // namespace foldpost::os
