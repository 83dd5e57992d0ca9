#pragma once

#include "common/protocol/messages.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// Answers 404 if there are no records.
TicketReport read_ticket_report(Transaction& tx, const TicketId& id, const TicketRecords& records);

/// Empty unless it is that host's ticket, and has a receipt.
std::optional<Whereabouts> whereabouts_of(const TicketHistory& history, const PublicKey& host);

}  // namespace foldpost
