#pragma once

#include "common/os/clock.hpp"
#include "common/server/journal/journal.hpp"
#include "work_server/issuing/newcomers.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// All that follows on a work server from a record about one of its tickets: who has the
/// trajectory, what has failed, and what the scheduler is told. A restored server learns these
/// again from the records that its peers send back.
class TicketEffects final : public OwnTickets {
 public:
  TicketEffects(SharedScheduler& scheduler, Newcomers& newcomers, const os::Clock& clock)
      : scheduler_(scheduler), newcomers_(newcomers), clock_(clock) {}

  void take_issued_ticket(Transaction& tx, const Ticket& ticket) override;
  void take_returned_ticket(Transaction& tx, const Ticket& ticket) override;
  void take_receipt(Transaction& tx, const Ticket& ticket, const Receipt& receipt,
                    const TicketHistory& history) override;
  void take_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                    const Manifest& manifest, const TicketHistory& history,
                    bool is_returned) override;
  bool is_superseded(Transaction& tx, const Ticket& ticket) override;

 private:
  SharedScheduler& scheduler_;
  Newcomers& newcomers_;
  const os::Clock& clock_;
};

}  // namespace foldpost
