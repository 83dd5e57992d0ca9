#pragma once

#include "common/protocol/messages.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// `id` is as the caller typed it. Answers 404 if the journal has no such ticket.
TicketReport read_ticket_report(Transaction& tx, std::string_view id);

WhereaboutsReply read_whereabouts(Transaction& tx, const PublicKey& host,
                                  const WhereaboutsQuery& query);

}  // namespace foldpost
