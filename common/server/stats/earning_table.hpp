#pragma once

#include "common/server/database/transaction.hpp"
#include "common/server/stats/earning.hpp"

namespace foldpost::stats {

/// By ticket. An empty one has no earning.
using Earnings = std::map<TicketId, std::optional<Earning>>;

/// What the journal and the donors' flags say now.
Earnings work_out_earnings(Transaction& tx, const std::vector<TicketId>& tickets);
Earnings saved_earnings(Transaction& tx, const std::vector<TicketId>& tickets);
/// Leaves the tallies as they are: see set_earnings().
void replace_earnings(Transaction& tx, const std::vector<TicketId>& removed,
                      const std::vector<Earning>& added);

/// Newest first.
std::vector<Earning> latest_earnings(Transaction& tx, const std::string& name, std::int64_t count);
/// Oldest first.
std::vector<Earning> earnings_of_unit(Transaction& tx, const std::string& project, std::int64_t run,
                                      std::int64_t clone, std::int64_t gen);
/// How many results each collector holds.
std::map<std::string, std::int64_t> count_held(Transaction& tx);

}  // namespace foldpost::stats
