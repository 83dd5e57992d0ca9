#pragma once

// The results of this server that may be used, and that no other server or backup has.

#include "common/protocol/staff_messages.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::single_copies {

/// After a receipt for one of our tickets, or a verdict that its result is of no use.
void follow(Transaction& tx, const Ticket& ticket, const TicketHistory& history);
/// False if none was left.
bool remove_some_before(Transaction& tx, Time moment);
void remove(Transaction& tx, const TicketId& ticket);
/// Leaves one row for them all. Any later backup has them all.
void seal(Transaction& tx, const std::vector<TicketId>& tickets);
SingleCopies count(Transaction& tx);
std::optional<Time> oldest(Transaction& tx);

}  // namespace foldpost::single_copies
