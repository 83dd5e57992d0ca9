#pragma once

// Our tickets that nothing has come back for, in the database.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::open_tickets {

void add(Transaction& tx, const Ticket& ticket);
/// Those before their deadline, by host and device.
std::map<PublicKey, std::map<std::string, std::int64_t>> held_by_all(Transaction& tx);
void remove(Transaction& tx, const TicketId& ticket);
void expire(Transaction& tx, Time now);

std::int64_t count_unexpired(Transaction& tx);

}  // namespace foldpost::open_tickets
