#pragma once

#include <functional>

#include "common/os/event.hpp"
#include "common/protocol/ledger.hpp"
#include "common/protocol/messages.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

/// Every record that this server has verified, once, in commit order. The ledger and a role's own
/// tables follow from it, in the transaction that adds the record.
class Journal {
 public:
  /// `history` is that of the record's ticket, the record included.
  using Observer =
      std::function<void(Transaction&, const Envelope& record, const TicketHistory& history)>;

  /// Call before any thread appends.
  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

  /// The caller has verified `record`, and its ticket is here. False if it is here already.
  bool append(Transaction& tx, const Envelope& record);
  /// Raised after each commit that appended.
  os::Event& grew() { return grew_; }

  /// For the writer: reads in one query what later calls about these tickets will need.
  static void read_ahead(Transaction& tx, const std::vector<TicketId>& ids);
  static bool contains(Transaction& tx, const Hash& record);
  static bool contains(Transaction& tx, const TicketId& ticket, const Hash& record);
  /// Throws if it is missing.
  static Envelope get(Transaction& tx, const Hash& record);
  static std::optional<Envelope> ticket(Transaction& tx, const TicketId& id);
  /// For one that another table names.
  static Envelope require_ticket(Transaction& tx, const TicketId& id);
  static std::int64_t count_losses(Transaction& tx, const PublicKey& signer);
  static TicketHistory history(Transaction& tx, const TicketId& id);
  static std::map<TicketId, TicketHistory> histories(Transaction& tx,
                                                     const std::vector<TicketId>& ids);
  static std::vector<Envelope> about_no_ticket(Transaction& tx);
  static std::int64_t size(Transaction& tx);
  /// Empty while it has no entry.
  static std::optional<Cursor> end(Transaction& tx);
  /// Whether this journal is the one that `cursor` was taken from, or has grown out of it.
  static bool passes_through(Transaction& tx, const Cursor& cursor);
  static bool has_any_after(Transaction& tx, std::int64_t position, const PublicKey& signer);

  /// What a follower gets. It starts from zero if its cursor is not a place in this journal.
  static JournalPage page(Transaction& tx, const JournalQuery& query);

  struct Entry {
    Cursor cursor;
    Hash hash;
    std::optional<TicketId> ticket;
    Envelope record;
  };
  /// The next few hundred.
  static std::vector<Entry> entries_after(Transaction& tx, std::int64_t position);
  static Cursor next_cursor(const Cursor& last, const Hash& record);

 private:
  std::vector<Observer> observers_;
  os::Event grew_;
};

}  // namespace foldpost
