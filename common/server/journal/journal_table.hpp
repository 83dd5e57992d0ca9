#pragma once

// The journal's table: every record that this server has verified and has not yet pruned, once, in
// commit order. Records are added and removed through Journal.

#include "common/protocol/messages.hpp"
#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"

#include <set>

namespace foldpost::journal_table {

struct Entry {
  Cursor cursor;
  Hash hash;
  std::optional<TicketId> ticket;
  /// It came from another server's journal.
  bool is_relayed = false;
  Envelope record;
};

/// `issued` is the record itself, if that is a ticket.
void insert(Transaction& tx, const Entry& entry, const Ticket* issued);
/// All their records, and the projects' notes from before those that later ones have replaced.
void remove(Transaction& tx, const std::vector<TicketId>& tickets);
std::int64_t count_removed(Transaction& tx);
Cursor next_cursor(const Cursor& last, const Hash& record);

bool contains(Transaction& tx, const Hash& record);
std::set<Hash> those_held(Transaction& tx, const std::vector<Hash>& records);
/// Throws if it is missing.
Envelope get(Transaction& tx, const Hash& record);
Envelope at(Transaction& tx, std::int64_t position);
/// For a type that is about no ticket.
std::vector<std::int64_t> positions_of(Transaction& tx, const std::string& type);
std::optional<Envelope> ticket(Transaction& tx, const TicketId& id);
/// For one that another table names.
Envelope require_ticket(Transaction& tx, const TicketId& id);
/// Leaves out those that are unknown.
std::map<TicketId, Ticket> tickets(Transaction& tx, const std::vector<TicketId>& ids);
/// The ids of an origin's tickets of one week, in order, from `first` to `last`.
std::vector<TicketId> ids_in_week(Transaction& tx, const std::string& origin, Week week,
                                  const TicketId& first, const TicketId& last,
                                  std::optional<std::int64_t> most);
/// The first, from `week` on, in which it has a ticket of `origin`.
std::optional<Week> next_week(Transaction& tx, const std::string& origin, Week week);
/// Those whose ids lie from `first` to `last`, and at most `most` of them.
std::vector<Ticket> tickets_between(Transaction& tx, const TicketId& first, const TicketId& last,
                                    std::int64_t most);
std::vector<Envelope> about(Transaction& tx, const TicketId& id);
/// Has an entry for each of `ids`, with its records in the order of a segment.
Segment about_each(Transaction& tx, const std::vector<TicketId>& ids);
std::vector<Envelope> about_no_ticket(Transaction& tx);
TicketHistory history(Transaction& tx, const TicketId& id);
std::map<TicketId, TicketHistory> histories(Transaction& tx, const std::vector<TicketId>& ids);
std::int64_t count_losses(Transaction& tx, const PublicKey& signer);
std::int64_t count_about(Transaction& tx, const std::vector<TicketId>& ids);

std::int64_t size(Transaction& tx);
/// Empty while it has no entry.
std::optional<Cursor> end(Transaction& tx);
/// Whether this journal is the one that `cursor` was taken from, or has grown out of it.
bool passes_through(Transaction& tx, const Cursor& cursor);
/// The same, but an entry that has been pruned is taken to have matched.
bool may_pass_through(Transaction& tx, const Cursor& cursor);
bool has_any_after(Transaction& tx, std::int64_t position, const PublicKey& signer);
/// The next few hundred. If `is_brief`, those that were relayed have no payload.
std::vector<Entry> entries_after(Transaction& tx, std::int64_t position, bool is_brief = false);
/// An entry without its payload.
struct Heading {
  std::int64_t position = 0;
  Hash hash;
  std::string type;
  std::optional<TicketId> ticket;
};
std::vector<Heading> headings_after(Transaction& tx, std::int64_t position,
                                    std::optional<std::int64_t> most);
/// What a follower gets. It starts from zero if its cursor is not a place in this journal.
JournalPage page(Transaction& tx, const JournalQuery& query);

}  // namespace foldpost::journal_table
