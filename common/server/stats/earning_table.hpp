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

/// Stale earnings have to be worked out again, as their donor's flags or names have changed.
void mark_stale(Transaction& tx, const PublicKey& donor);
bool has_stale(Transaction& tx);
std::vector<TicketId> take_stale(Transaction& tx, std::int64_t most);
std::vector<TicketId> stale_or_earned_by(Transaction& tx, const std::vector<PublicKey>& donors);
/// The next thousand that have a record or an earning.
std::vector<TicketId> tickets_after(Transaction& tx, const Binary& last);

/// Newest first.
std::vector<Earning> latest_earnings(Transaction& tx, const std::string& name, std::int64_t count);
/// Oldest first.
std::vector<Earning> earnings_of_unit(Transaction& tx, const std::string& project, std::int64_t run,
                                      std::int64_t clone, std::int64_t gen);
/// How many of each name's earnings are uncredited.
std::map<std::string, std::int64_t> count_uncredited(Transaction& tx);
/// How many results each collector holds.
std::map<std::string, std::int64_t> count_held(Transaction& tx);

}  // namespace foldpost::stats
