#include "common/os/event.hpp"

#include <utility>

namespace foldpost::os {

Event::Event() {
  pthread_condattr_t steady;
  ::pthread_condattr_init(&steady);
  ::pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  ::pthread_cond_init(&raised_, &steady);
  ::pthread_condattr_destroy(&steady);
}

Event::~Event() {
  ::pthread_cond_destroy(&raised_);
}

Event::Mark Event::mark() const {
  const std::scoped_lock lock(mutex_);
  return mark_;
}

void Event::raise() {
  std::unique_lock lock(mutex_);
  ++mark_;
  const auto listeners = std::exchange(listeners_, {});
  ::pthread_cond_broadcast(&raised_);
  lock.unlock();
  for (const auto& each : listeners) {
    if (const auto listener = each.lock()) (*listener)();
  }
}

void Event::wait(Mark seen, Duration limit, const std::stop_token& stop) {
  const std::chrono::nanoseconds end = std::chrono::steady_clock::now().time_since_epoch() + limit;
  const timespec until{.tv_sec = end / 1s, .tv_nsec = (end % 1s).count()};
  const std::stop_callback wake(stop, [this] {
    const std::scoped_lock lock(mutex_);
    ::pthread_cond_broadcast(&raised_);
  });
  const std::scoped_lock lock(mutex_);
  while (mark_ == seen && !stop.stop_requested()) {
    if (::pthread_cond_timedwait(&raised_, mutex_.native_handle(), &until) != 0) return;
  }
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
