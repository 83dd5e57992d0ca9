#pragma once

#include "common/os/event.hpp"
#include "common/server/journal/journal_table.hpp"

namespace foldpost {

/// What a work server does when its journal gains a record about a ticket of its own, whether the
/// record was made here or came from a peer. `history` includes the record.
class OwnTickets {
 public:
  virtual ~OwnTickets() = default;

  virtual void take_issued_ticket(Transaction& tx, const Ticket& ticket) = 0;
  /// One that the server had forgotten, and has got back from a peer or a host.
  virtual void take_returned_ticket(Transaction& tx, const Ticket& ticket) = 0;
  virtual void take_receipt(Transaction& tx, const Ticket& ticket, const Receipt& receipt,
                            const TicketHistory& history) = 0;
  /// `manifest` is blank if the journal lacks it. One that `is_returned` has come from a peer.
  virtual void take_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                            const Manifest& manifest, const TicketHistory& history,
                            bool is_returned) = 0;
  /// Whether another result has moved the trajectory on. Any transaction will do.
  virtual bool is_superseded(Transaction& tx, const Ticket& ticket) = 0;
};

/// What a work server does when a peer gives it back a change that its staff had made, and when a
/// donor is erased.
class OwnChanges {
 public:
  virtual ~OwnChanges() = default;

  virtual void take_returned_change(Transaction& tx, const Envelope& record) = 0;
  virtual void take_erasure(Transaction& tx, const PublicKey& donor) = 0;
};

/// Adds records to the journal, and changes in the same transaction all that follows from them.
/// Every call but `grew` needs a transaction of the writer.
class Journal {
 public:
  /// A collector has neither of the last two.
  explicit Journal(std::string server = {}, OwnTickets* own_tickets = nullptr,
                   OwnChanges* own_changes = nullptr)
      : server_(std::move(server)), own_tickets_(own_tickets), own_changes_(own_changes) {}

  /// Other servers get a record in full only from the server that had it first.
  enum class Source : std::uint8_t { here, peer };
  /// The caller has verified `record`. False if it is here already, or if its ticket is sealed.
  bool append(Transaction& tx, const Envelope& record, Source source = Source::here);
  /// For a ticket that this server has just made, and whose trajectory and name it has stored.
  void append_issued(Transaction& tx, const Signed<Ticket>& ticket);
  /// For a change that this server has just made.
  void append_change(Transaction& tx, const Envelope& record) {
    insert(tx, {.hash = record.hash(), .record = record});
  }
  /// Their records only: see Pruner.
  void remove(Transaction& tx, const std::vector<TicketId>& tickets);
  /// A seal is final, so nothing more is taken about its tickets.
  bool is_sealed(Transaction& tx, const Ticket& ticket);
  /// Completes the migration to schema 17. Newer peers may have sent records that meant nothing
  /// then.
  void take_seals_and_erasures_again(Transaction& tx);
  /// The position of its last entry.
  std::int64_t end(Transaction& tx);
  /// Raised after each commit that appended.
  os::Event& grew() { return grew_; }

  // As in journal_table, but the records of the tickets that were last used are kept in memory.
  TicketHistory history(Transaction& tx, const TicketId& id) { return about(tx, id).history; }
  /// Reads in one query what later calls about these tickets will need.
  void read_ahead(Transaction& tx, std::vector<TicketId> ids);

 private:
  struct Known {
    explicit Known(const std::vector<Envelope>& records);
    void add(const Hash& hash, const Envelope& record);

    std::map<Hash, Envelope> by_hash;
    TicketHistory history;
  };
  /// It holds for as long as the journal ends where it says.
  struct Cache {
    std::int64_t write_number = 0;
    Cursor end;
    std::map<TicketId, Known> tickets;
    bool will_raise = false;
  };

  Cache& cache_for(Transaction& tx);
  Known& about(Transaction& tx, const TicketId& id);
  /// Fills in its cursor.
  void insert(Transaction& tx, journal_table::Entry entry, const Ticket* issued = nullptr);
  void take_record_of_no_ticket(Transaction& tx, const Envelope& record, std::int64_t position);
  void tell_origin(Transaction& tx, const Envelope& record, const Known& known, Source source);

  std::string server_;
  OwnTickets* own_tickets_;
  OwnChanges* own_changes_;
  Cache cache_;
  /// After a rollback it may be too late a week, which does no harm.
  std::optional<Week> last_sealed_week_;
  os::Event grew_;
};

}  // namespace foldpost
