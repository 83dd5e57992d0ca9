#pragma once

#include <atomic>

#include "client/computation.hpp"
#include "client/fitness.hpp"
#include "client/outbox.hpp"

namespace foldpost {

/// Keeps one device busy, as far as its owner's rules allow, on a thread of its own: tests it,
/// computes its units, and leaves their results with the outbox.
class DeviceLoop {
 public:
  DeviceLoop(Host& host, Outbox& outbox, Station& station, Quota& quota,
             const std::vector<Signed<Ticket>>& unfinished);

  /// Its unit gets a checkpoint. The destructor waits for that.
  void request_stop() {
    thread_.request_stop();
    supplier_.request_stop();
  }
  [[nodiscard]] bool has_units() const { return !supplier_.in_hand().empty(); }
  [[nodiscard]] std::int64_t failed_units() const { return failed_units_; }

 private:
  void run(const std::stop_token& stop);
  /// Each says whether it got anywhere.
  bool step(const std::stop_token& stop);
  bool give_back_what_is_due(const Order& order, const std::stop_token& stop);
  [[nodiscard]] bool is_due_back(const Supply& unit, Action action) const;
  void wait(DeviceState state, std::string reason,
            Supplier::Demand demand = Supplier::Demand::nothing);

  void test_device(const std::stop_token& stop);
  /// And on each unit that is set up in time to follow the one before.
  void work_on(const Signed<Ticket>& ticket, const std::stop_token& stop);
  /// Waits for `running` to end, or for a unit that can be set up beside it.
  std::unique_ptr<Computation> set_up_next(Computation& running, const std::stop_token& stop);
  void settle(const Signed<Ticket>& ticket, const Stint& stint, const std::stop_token& stop);
  void log_speed(const Ticket& ticket, const RunResult& result);
  void take_failure(const Signed<Ticket>& ticket, const UnitNotes& notes,
                    const std::string& failure, const std::stop_token& stop);

  /// For the steps in its last checkpoint.
  Manifest wrap_up(const Ticket& ticket, const std::stop_token& stop);
  [[nodiscard]] Manifest manifest_of(const Ticket& ticket, const RunResult& result) const;
  void send_off(const Signed<Ticket>& ticket, Manifest manifest);
  void back_off(std::string reason);

  Host& host_;
  Outbox& outbox_;
  Station& station_;
  Quota& quota_;
  Fitness fitness_;
  Supplier supplier_;
  std::atomic<std::int64_t> failed_units_ = 0;
  /// So that a broken device or disk does not burn through units.
  Backoff trouble_;
  std::string trouble_reason_;
  std::optional<Duration> last_step_at_;
  Random random_ = fresh_random();
  std::jthread thread_;
};

}  // namespace foldpost
