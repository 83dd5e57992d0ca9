#pragma once

// How many of a project's used units have been verified in each way.

#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::verified_units {

/// `history` has `verdict`, which is new. Verdicts may come in any order.
void take_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                  const TicketHistory& history);
/// By the names of Verified.
std::map<std::string, std::int64_t> count(Transaction& tx, const ProjectId& project);

}  // namespace foldpost::verified_units
