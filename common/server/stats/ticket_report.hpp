#pragma once

#include "common/protocol/staff_messages.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

/// `id` is as the caller typed it. Answers 404 if the journal has no such ticket.
TicketReport read_ticket_report(Transaction& tx, std::string_view id);

}  // namespace foldpost
