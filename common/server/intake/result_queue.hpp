#pragma once

// The results whose files this server has. Until it is settled, a result waits in a queue: a
// collector's for forwarding, or the origin's for its verdict.

#include "common/delivery/handover.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost::result_queue {

void add(Transaction& tx, const Ticket& ticket, const Signed<Receipt>& receipt, Time now);
std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket);

/// The oldest unsettled result of `origin` that is not put off, with our own receipt.
std::optional<Parcel> next(Transaction& tx, const std::string& origin, Time now);
/// It also goes behind every result accepted before `until`.
void put_off(Transaction& tx, const TicketId& ticket, Time until);
/// False if it was settled already.
bool settle(Transaction& tx, const TicketId& ticket, Time now);

struct Counts {
  std::int64_t waiting = 0;
  std::int64_t settled = 0;
};
Counts count(Transaction& tx);

}  // namespace foldpost::result_queue
