#pragma once

#include "client/compute/heartbeat_sender.hpp"
#include "client/fetch/unit_fetcher.hpp"
#include "client/network/servers.hpp"
#include "client/units/space_budget.hpp"
#include "common/runner/unit_core.hpp"

namespace foldpost {

/// How one core's time with a unit ended. With no result and no failure, it was stopped early.
struct CoreOutcome {
  std::optional<RunResult> result;
  std::optional<std::string> failure;
  /// By its origin.
  bool asked_back = false;
  /// The steps in its last checkpoint, as far as the core said.
  std::int64_t checkpointed = 0;
};

/// Runs one core until the unit ends or fails, or until a stop request, the origin or the owner's
/// rules stop it. Near the end it asks `fetcher` for the next unit.
class Computation {
 public:
  struct Parts {
    const os::Clock& clock;
    Servers& servers;
    SpaceBudget& space;
    UnitStore& units;
    InputCache& cache;
  };

  /// With a `turn`, the unit is set up at once, but leaves the device alone until then.
  Computation(const Parts& parts, ManagedDevice& device, UnitFetcher& fetcher,
              Signed<Ticket> ticket, std::optional<Turn> turn, const std::stop_token& stop);

  [[nodiscard]] const Signed<Ticket>& ticket() const { return ticket_; }
  UnitCore& core() { return core_; }
  void halt() { halt_.request_stop(); }
  /// Whether it is time to get the next unit ready.
  [[nodiscard]] bool ends_soon() const { return ends_soon_ && !is_halted(); }
  /// Waits for the end. Throws os::DiskFull.
  CoreOutcome finish();

 private:
  [[nodiscard]] bool is_halted() const { return halt_.stop_requested(); }
  [[nodiscard]] RunJob job() const;
  CoreHooks hooks();

  // These run on the core's thread.
  [[nodiscard]] bool has_turn() const { return !turn_ || turn_->stop_requested(); }
  void follow_orders(os::Process& core);
  void take_progress(const Progress& progress);
  void take_stage(CoreStage stage);
  void note_set_up();
  [[nodiscard]] std::optional<std::string> remark() const;
  void show(std::optional<std::string> remark);

  Parts parts_;
  ManagedDevice& device_;
  UnitFetcher& fetcher_;
  Signed<Ticket> ticket_;
  std::optional<Turn> turn_;
  UnitNotes notes_;
  HeartbeatSender heartbeats_;
  std::stop_source halt_;
  std::stop_callback<std::function<void()>> pass_on_stop_;
  CoreSetup setup_;
  Pace pace_;
  Progress progress_;
  Instant launched_at_;
  bool is_set_up_ = false;
  std::atomic<bool> ends_soon_ = false;
  std::optional<Instant> got_device_at_;
  /// From then on the device's status and its demand for units are the next unit's to give.
  bool has_left_device_ = false;
  /// Last, as its thread uses the others.
  UnitCore core_;
};

}  // namespace foldpost
