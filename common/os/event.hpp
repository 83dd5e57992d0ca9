#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "common/base/time.hpp"

namespace foldpost::os {

/// Tells waiters that something has changed. A waiter takes `mark()`, looks for work, and then
/// waits with that mark, so it cannot miss a change in between. Any thread may call it.
class Event {
 public:
  using Mark = std::uint64_t;
  using Listener = std::function<void()>;

  Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  [[nodiscard]] Mark mark() const;
  void raise();
  /// Returns when raised since `seen`, after `limit`, or on a stop request.
  void wait(Mark seen, Duration limit, const std::stop_token& stop);
  /// Calls `listener` once, if it is still alive, as soon as the event is raised since `seen`.
  void listen(Mark seen, const std::shared_ptr<Listener>& listener);

 private:
  mutable std::mutex mutex_;
  // Not std::condition_variable: built for an old glibc it times its waits by the calendar, and a
  // clock stepped back by a year would stall them for a year.
  pthread_cond_t raised_{};
  Mark mark_ = 0;
  std::vector<std::weak_ptr<Listener>> listeners_;
};

/// Returns early on a stop request.
void pause_for(Duration length, const std::stop_token& stop);

}  // namespace foldpost::os
