#pragma once

#include <thread>

#include "common/server/node.hpp"
#include "work_server/scheduling/applicant.hpp"
#include "work_server/scheduling/unit_choice.hpp"

namespace foldpost {

/// Issues tickets, takes their units back when they time out, and keeps the scheduler up to date.
///
/// Who has which trajectory follows from the journal, whether a record was made here or came from a
/// peer. So a restored server learns it again from the tickets that its peers send back.
class Issuer {
 public:
  Issuer(Node& node, SharedScheduler& scheduler);

  /// Throws BadInput for a request that no ticket may carry.
  Task<WorkReply> issue(PublicKey host, WorkRequest request);

 private:
  [[nodiscard]] std::optional<std::string> why_not_issuing() const;
  std::optional<RetryAfter> why_not_to(Transaction& tx, const HostRequest& request,
                                       const Applicant& applicant, Time now) const;
  WorkReply issue_next(Transaction& tx, const HostRequest& request, const Standing& standing,
                       Time now);
  /// Empty if the trajectory is not ready after all.
  std::optional<WorkReply> issue_unit(Transaction& tx, const ChosenUnit& chosen,
                                      const HostRequest& request, const Standing& standing,
                                      Time now);
  void on_record(Transaction& tx, const Envelope& record, const TicketHistory& history) const;
  void keep_sweeping(const std::stop_token& stop);
  void sweep(bool saves);
  /// Until this holds, a unit that looks overdue may have its result waiting on a collector.
  [[nodiscard]] bool heard_from_collectors() const;

  Node& node_;
  SharedScheduler& scheduler_;
  std::jthread sweeper_;
};

}  // namespace foldpost
