#pragma once

// The journal's table: every record that this server has verified, once, in commit order. Records
// are added through Journal.

#include "common/protocol/messages.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::journal_table {

struct Entry {
  Cursor cursor;
  Hash hash;
  std::optional<TicketId> ticket;
  Envelope record;
};
void insert(Transaction& tx, const Entry& entry);
Cursor next_cursor(const Cursor& last, const Hash& record);

bool contains(Transaction& tx, const Hash& record);
/// Throws if it is missing.
Envelope get(Transaction& tx, const Hash& record);
std::optional<Envelope> ticket(Transaction& tx, const TicketId& id);
/// For one that another table names.
Envelope require_ticket(Transaction& tx, const TicketId& id);
/// Those whose ids lie from `first` to `last`, and at most `most` of them.
std::vector<Ticket> tickets_between(Transaction& tx, const TicketId& first, const TicketId& last,
                                    std::int64_t most);
std::vector<Envelope> about(Transaction& tx, const TicketId& id);
/// Has an entry for each of `ids`.
std::map<TicketId, std::vector<Envelope>> about_each(Transaction& tx,
                                                     const std::vector<TicketId>& ids);
std::vector<Envelope> about_no_ticket(Transaction& tx);
TicketHistory history(Transaction& tx, const TicketId& id);
std::map<TicketId, TicketHistory> histories(Transaction& tx, const std::vector<TicketId>& ids);
std::int64_t count_losses(Transaction& tx, const PublicKey& signer);

std::int64_t size(Transaction& tx);
/// Empty while it has no entry.
std::optional<Cursor> end(Transaction& tx);
/// Whether this journal is the one that `cursor` was taken from, or has grown out of it.
bool passes_through(Transaction& tx, const Cursor& cursor);
bool has_any_after(Transaction& tx, std::int64_t position, const PublicKey& signer);
/// The next few hundred.
std::vector<Entry> entries_after(Transaction& tx, std::int64_t position);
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
