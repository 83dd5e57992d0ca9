#pragma once

#include <thread>

#include "common/server/node.hpp"
#include "work_server/scheduling/scheduler.hpp"

namespace foldpost {

/// Issues tickets, and takes their units back when they time out.
///
/// Who has which trajectory follows from the journal, whether a record was made here or came from a
/// peer. So a restored server learns it again from the tickets that its peers send back.
class Issuer {
 public:
  Issuer(Node& node, std::unique_ptr<Scheduler> scheduler);

  /// Throws BadInput for a request that no ticket may carry.
  Task<WorkReply> issue(PublicKey host, WorkRequest request);

 private:
  [[nodiscard]] std::optional<std::string> why_not_issuing() const;
  WorkReply issue_best(Transaction& tx, const HostRequest& request, Time now);
  /// Says why not if the project's next unit does not suit the host.
  WorkReply issue_from(Transaction& tx, const ProjectId& project, bool reissue,
                       const HostRequest& request, Time now);
  void on_record(Transaction& tx, const Envelope& record, const TicketHistory& history) const;
  void sweep(const std::stop_token& stop);
  /// Until this holds, a unit that looks overdue may have its result waiting on a collector.
  [[nodiscard]] bool heard_from_collectors() const;

  Node& node_;
  std::unique_ptr<Scheduler> scheduler_;
  std::jthread sweeper_;
};

}  // namespace foldpost
