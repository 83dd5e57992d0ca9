#pragma once

#include <atomic>
#include <thread>

#include "client/network/servers.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Reports a running unit's progress to its origin, which may ask for it back.
class HeartbeatSender {
 public:
  /// `taken_at` is by our clock.
  HeartbeatSender(const os::Clock& clock, Servers& servers, const SpaceBudget& space,
                  const Ticket& ticket, Time taken_at);

  /// The first call starts the beats. Only a core that is stepping can hand its steps back.
  void note_steps(std::int64_t steps);
  [[nodiscard]] bool is_asked_back() const { return asked_back_; }
  /// Since the ticket's issue, by the origin's word where we have had it.
  [[nodiscard]] Duration age() const { return clock_.steady() - issued_at_.load(); }

 private:
  void beat(const std::stop_token& stop);

  const os::Clock& clock_;
  Servers& servers_;
  const SpaceBudget& space_;
  const Ticket& ticket_;
  std::atomic<std::int64_t> steps_ = 0;
  std::atomic<bool> asked_back_ = false;
  std::atomic<Instant> issued_at_;
  std::jthread thread_;
};

}  // namespace foldpost
