#pragma once

// The results that their origin has, and that this collector should keep too.

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::second_copies {

/// Unless it is listed already. It is not fetched before `not_before`.
void want(Transaction& tx, const std::string& origin, const Receipt& by_origin, Time not_before);
/// Another collector has fetched it.
void stop_wanting(Transaction& tx, const TicketId& ticket);
/// The next few, oldest first.
std::vector<TicketId> wanted(Transaction& tx, const std::string& origin, Time now);
void put_off(Transaction& tx, const TicketId& ticket, Time until);
/// False if it is not wanted any more.
bool keep(Transaction& tx, const TicketId& ticket, std::int64_t bytes);
/// Makes a few of the oldest that are kept wanted again, and gives them.
std::vector<TicketId> evict_some(Transaction& tx, const std::string& origin);

void make_spare(Transaction& tx, const std::string& origin, const TicketId& ticket);
/// Some of those that the origin accepted before `moment`. False if none was left.
bool make_some_spare(Transaction& tx, const std::string& origin, Time moment);
/// It reads all of the origin's.
std::vector<TicketId> of_project(Transaction& tx, const std::string& origin,
                                 const ProjectId& project);
bool has_spare(Transaction& tx, const std::string& origin);
/// Takes a few off the list.
std::vector<TicketId> take_spare(Transaction& tx, const std::string& origin);

/// Takes these off the list. Says whether any of them was wanted, or is held.
bool seal(Transaction& tx, const std::vector<TicketId>& tickets);
/// These two count sealed results too.
std::int64_t bytes_kept(Transaction& tx);
std::int64_t count_kept(Transaction& tx);
SingleCopies count_wanted(Transaction& tx);

}  // namespace foldpost::second_copies
