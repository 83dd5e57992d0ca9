#pragma once

#include <atomic>

#include "client/compute/computation.hpp"
#include "client/delivery/outbox.hpp"
#include "client/devices/device_health.hpp"
#include "client/network/servers.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Keeps one device busy, as far as its owner's rules allow, on a thread of its own: tests it,
/// computes its units, and leaves their results with the outbox.
class DeviceWorker {
 public:
  struct Parts : Computation::Parts {
    os::Event& changed;
    const LiveSettings& settings;
  };

  DeviceWorker(const Parts& parts, Outbox& outbox, ManagedDevice& device, UnitFetcher& fetcher,
               const Quota& quota);

  /// Its unit gets a checkpoint. The destructor waits for that.
  void request_stop() {
    thread_.request_stop();
    fetcher_.request_stop();
  }
  [[nodiscard]] bool has_units() const { return !fetcher_.in_hand().empty(); }
  [[nodiscard]] bool is_testing() const { return is_testing_; }
  [[nodiscard]] std::int64_t failed_units() const { return failed_units_; }

 private:
  void run(const std::stop_token& stop);
  /// Each says whether it got anywhere.
  bool step(const std::stop_token& stop);
  bool give_back_what_is_due(const Order& order, const std::stop_token& stop);
  [[nodiscard]] bool is_due_back(const PendingUnit& unit, Action action) const;
  void wait(DeviceState state, std::string reason,
            UnitFetcher::Demand demand = UnitFetcher::Demand::nothing);

  void test_device(const std::stop_token& stop);
  /// And on each unit that is set up in time to follow the one before.
  void work_on(const Signed<Ticket>& ticket, const std::stop_token& stop);
  /// Waits for `running` to end, or for a unit that can be set up beside it.
  std::unique_ptr<Computation> set_up_next(Computation& running, const std::stop_token& stop);
  void settle(const Signed<Ticket>& ticket, const CoreOutcome& outcome,
              const std::stop_token& stop);
  void log_speed(const Ticket& ticket, const RunResult& result);
  void take_failure(const Signed<Ticket>& ticket, const UnitNotes& notes,
                    const std::string& failure, const std::stop_token& stop);

  /// For the steps in its last checkpoint.
  Manifest wrap_up(const Ticket& ticket, const std::stop_token& stop);
  [[nodiscard]] Manifest manifest_of(const Ticket& ticket, const RunResult& result) const;
  void hand_to_outbox(const Signed<Ticket>& ticket, Manifest manifest);
  void back_off(std::string reason);

  Parts parts_;
  Outbox& outbox_;
  ManagedDevice& device_;
  const Quota& quota_;
  DeviceHealth health_;
  UnitFetcher& fetcher_;
  std::atomic<std::int64_t> failed_units_ = 0;
  std::atomic<bool> is_testing_ = false;
  /// So that a broken device or disk does not burn through units.
  Backoff trouble_;
  std::string trouble_reason_;
  std::optional<Duration> last_step_at_;
  Random random_ = fresh_random();
  std::jthread thread_;
};

}  // namespace foldpost
