#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/maintenance/recovery_loop.hpp"

namespace foldpost {

struct Recovery {
  const Identity& self;
  const os::Clock& clock;
  const Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;
  BlobStore& blobs;
  Segments& segments;

  /// Brings a restored origin's trajectory into line with one ticket that it had forgotten. A
  /// result that was used is fetched from a collector, or sent again by its host, and used again.
  /// If it has not come within the unit's timeout, its verdict is replaced and its unit issued
  /// again, and the credit stands. A ticket that is still out keeps its unit.
  void recover_ticket(const returned_tickets::Waiting& returned, FileFetcher& fetcher,
                      const std::stop_token& stop) const;

 private:
  struct TicketState;
  /// Nothing more is signed about it. If its files are gone, its unit is issued again.
  void recover_sealed(const returned_tickets::Waiting& returned, const TicketRecords& records,
                      FileFetcher& fetcher) const;
  [[nodiscard]] bool has_sought_enough(const returned_tickets::Waiting& returned,
                                       const Ticket& ticket) const;

  void replay_verdict(Transaction& tx, const Ticket& ticket, const TicketState& found,
                      const Verdict& verdict) const;
  void conclude(Transaction& tx, const Ticket& ticket, const TicketState& found) const;
};

}  // namespace foldpost
