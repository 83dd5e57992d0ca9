#pragma once

// The seals in the journal, and how far this server has got with each.

#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::seals {

struct Listed {
  /// Of its record, in the journal.
  std::int64_t position = 0;
  Seal seal;
  /// Empty until the totals have its credits. They may come with a snapshot, before it is pruned.
  std::optional<std::int64_t> points;
  bool is_pruned = false;
};

/// What sealed tickets add to a server's counts.
struct Counts {
  std::int64_t tickets = 0;
  std::int64_t points = 0;
  std::int64_t accepted = 0;
  std::int64_t lost = 0;
};

void add(Transaction& tx, std::int64_t position, const Seal& seal, bool is_own);
void note_checked(Transaction& tx, std::int64_t position);
void note_counted(Transaction& tx, std::int64_t position, std::int64_t points);
void note_pruned(Transaction& tx, std::int64_t position, std::int64_t accepted, std::int64_t lost);

Listed get(Transaction& tx, std::int64_t position);
/// Zero if there is no seal.
Week last_week(Transaction& tx);
/// Those of an origin and a week that reach into a range of ids, in the order of their ids.
std::vector<Listed> overlapping(Transaction& tx, const std::string& origin, Week week,
                                const TicketId& first, const TicketId& last);
inline std::vector<Listed> covering(Transaction& tx, const Ticket& ticket) {
  return overlapping(tx, ticket.origin, week_of(ticket.issued_at), ticket.id, ticket.id);
}
/// About one for each origin, as an id does not say whose it is.
std::vector<Listed> that_may_hold(Transaction& tx, const TicketId& id);
/// One that has yet to be compared with our records or, failing that, to be pruned.
std::optional<Listed> next_due(Transaction& tx, Week last_to_prune, Time now);
/// Lets the others go first.
void put_off(Transaction& tx, std::int64_t position, Time now);
/// The next hundred.
std::vector<Listed> after(Transaction& tx, std::int64_t position);
/// The next of those whose segments or results this server has.
std::optional<Listed> next_with_files(Transaction& tx, std::int64_t position);
Counts count(Transaction& tx);

}  // namespace foldpost::seals
