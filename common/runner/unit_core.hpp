#pragma once

#include <future>

#include "common/runner/core.hpp"

namespace foldpost {

/// A unit's core, watched from a thread of its own, on which its hooks are called. So a GPU's next
/// unit can be set up while this one runs: give that one `next_turn()` in its hooks.
class UnitCore {
 public:
  UnitCore(RunJob job, CoreHooks hooks);
  UnitCore(const UnitCore&) = delete;
  UnitCore& operator=(const UnitCore&) = delete;
  /// Stops the core, and waits for its checkpoint.
  ~UnitCore() { stop_.request_stop(); }

  /// It comes when the unit has taken all its steps and left the device, or by `pass_turn`.
  [[nodiscard]] Turn next_turn() const { return next_turn_.get_token(); }
  void pass_turn() { next_turn_.request_stop(); }
  [[nodiscard]] bool ends_within(Duration patience) const {
    return result_.wait_for(patience) == std::future_status::ready;
  }
  /// Waits for it, and throws as run_core() does. Only once.
  RunResult result() { return result_.get(); }

 private:
  std::stop_source stop_;
  std::stop_source next_turn_;
  std::future<RunResult> result_;
};

}  // namespace foldpost
