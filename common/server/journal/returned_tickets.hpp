#pragma once

// A record that we signed, and yet first meet from outside, proves that our database has gone back
// in time. Its ticket waits here for the role's recovery. A seal that comes back holds all of them
// still until its own tickets have been added.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::returned_tickets {

void add(Transaction& tx, const Ticket& ticket, Time now);

struct Waiting {
  TicketId ticket;
  Time returned_at;
  /// When a search for its result first failed.
  std::optional<Time> sought_since;
};
/// One that is not put off, and has no earlier gen of its trajectory waiting.
std::optional<Waiting> next(Transaction& tx, Time now);
/// All those of the trajectory of `unit`. They go behind the rest.
void put_off(Transaction& tx, const Unit& unit, Time until);
void note_failed_search(Transaction& tx, const TicketId& ticket, Time now);
void remove(Transaction& tx, const TicketId& ticket);

bool has(Transaction& tx, const TicketId& ticket);
/// Whether recovery has yet to look at any.
bool any_untried(Transaction& tx);
bool any_since(Transaction& tx, Time moment);
std::int64_t count(Transaction& tx);

}  // namespace foldpost::returned_tickets
