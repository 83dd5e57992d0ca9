#pragma once

#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <thread>

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/ticket_barrier.hpp"
#include "work_server/auditing/replay_turns.hpp"
#include "work_server/issuing/issue_gate.hpp"
#include "work_server/issuing/newcomers.hpp"
#include "work_server/issuing/requester.hpp"
#include "work_server/issuing/unit_choice.hpp"
#include "work_server/scheduling/disk_quotas.hpp"

namespace foldpost {

/// Issues tickets, takes their units back when they time out, and keeps the scheduler up to date.
class Issuer {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Admission& admission;
    SignatureCache& signatures;
    Peers& peers;
    const IssueGate& gate;
    Database& database;
    Journal& journal;
    TicketBarrier& barrier;
    SharedScheduler& scheduler;
    Newcomers& newcomers;
    const DiskQuotas& quotas;
    ReplayTurns& turns;
    prometheus::Registry& metrics;
    std::int64_t max_tickets_per_host;
  };

  explicit Issuer(const Parts& parts);

  void add_routes(Router& router);

 private:
  Task<Response> post_ticket(Request& request);
  [[nodiscard]] Task<> wait_for_peers() const;
  WorkReply issue(Transaction& tx, HostRequest request) const;
  TicketId new_ticket_id(Transaction& tx, Time now) const;
  struct Rejection {
    RetryAfter for_host;
    /// To follow "the last host that asked".
    std::string for_public;
  };
  std::optional<Rejection> why_not_to(Transaction& tx, const HostRequest& request,
                                      const Requester& requester, Time now) const;
  WorkReply issue_next(Transaction& tx, const HostRequest& request, const Requester& requester,
                       Time now) const;
  std::optional<ChosenUnit> find_replay(Transaction& tx, const HostRequest& request,
                                        const Requester& requester,
                                        const std::set<ProjectId>& passed_over, Time now) const;
  /// Empty if the trajectory is not ready after all.
  std::optional<WorkReply> issue_unit(Transaction& tx, const ChosenUnit& chosen,
                                      const HostRequest& request, const Requester& requester,
                                      Time now) const;
  void keep_sweeping(const std::stop_token& stop);
  void sweep(bool saves);
  /// Until this holds, a unit that looks overdue may have its result waiting on a collector.
  [[nodiscard]] bool heard_from_collectors() const;

  Parts parts_;
  prometheus::Histogram& decision_seconds_;
  std::jthread sweeper_;
};

}  // namespace foldpost
