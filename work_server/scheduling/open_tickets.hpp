#pragma once

// Our tickets that nothing has come back for, in the database.

#include "common/protocol/records.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost::open_tickets {

void add(Transaction& tx, const Ticket& ticket);
bool contains(Transaction& tx, const TicketId& ticket);
/// Those before their deadline, by device.
std::map<std::string, std::int64_t> held_by(Transaction& tx, const PublicKey& host);
std::map<PublicKey, std::map<std::string, std::int64_t>> held_by_all(Transaction& tx);
void remove(Transaction& tx, const TicketId& ticket);
/// The ticket that a request has already got, unless it has timed out.
std::optional<TicketId> find(Transaction& tx, const PublicKey& host, const RequestId& request,
                             Time now);
void expire(Transaction& tx, Time now);

std::int64_t count_unexpired(Transaction& tx);
std::int64_t count_expired(Transaction& tx, const PublicKey& donor);

}  // namespace foldpost::open_tickets
