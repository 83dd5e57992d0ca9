#pragma once

#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// All of a ticket that does not depend on its donor.
struct ChosenUnit {
  Unit unit;
  std::vector<FileRef> inputs;
  FileRef topology;
  ResultLimits limits;
  ProjectSettings settings;
  StepCost cost;
  Processor processor = Processor::gpu;
  /// For a replay, the ticket whose result it audits.
  std::optional<TicketId> audit;
};

/// The whole decision for one request: the scheduler's project, its trajectory that lags most, and
/// the unit's length. `reissue` is as for trajectories::next_ready. It has yet to be claimed.
std::expected<ChosenUnit, Scheduler::NoWork> choose_unit(
    Transaction& tx, SharedScheduler& scheduler, const PublicKey& host, const WorkRequest& request,
    std::set<ProjectId> passed_over, bool reissue, Time now);

/// A replay that has been wanted `since` or before, and that suits the device.
std::optional<ChosenUnit> choose_replay(Transaction& tx, SharedScheduler& scheduler,
                                        const PublicKey& host, const WorkRequest& request,
                                        const std::set<ProjectId>& passed_over, Time since,
                                        Time now);

}  // namespace foldpost
