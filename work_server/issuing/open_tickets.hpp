#pragma once

// Our tickets that nothing has come back for, in the database.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::open_tickets {

void add(Transaction& tx, const Ticket& ticket);
/// Those before their deadline, by host and device.
std::map<PublicKey, std::map<std::string, std::int64_t>> held_by_all(Transaction& tx);
enum class Holder : std::uint8_t { host, donor };
/// The unexpired ones, by each key that starts with `digits`.
std::map<PublicKey, std::vector<TicketId>> of_keys(Transaction& tx, Holder holder,
                                                   const std::string& digits);
void remove(Transaction& tx, const TicketId& ticket);
void expire(Transaction& tx, Time now);

/// Those of them that have expired go on counting against their donors.
void seal(Transaction& tx, const std::vector<TicketId>& tickets);
std::int64_t count_unexpired(Transaction& tx);

}  // namespace foldpost::open_tickets
