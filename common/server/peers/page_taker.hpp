#pragma once

#include <deque>

#include "common/os/clock.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

/// Verifies and stores the pages of one peer's journal. The cursor that it saves never passes a
/// record that we lack, though it asks for pages beyond one. For one thread, and after a failure
/// it is of no more use.
class PageTaker {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Database& database;
    Journal& journal;
    Peers& peers;
  };

  /// Starts at the saved cursor, with pages in full.
  PageTaker(const Parts& parts, std::string peer);

  [[nodiscard]] JournalQuery next_query();
  /// `page` is the answer to the latest query.
  void take(JournalPage page);

 private:
  /// What is left of a page.
  struct Pending {
    Cursor end;
    Instant came_at;
    std::vector<Envelope> records;
    std::vector<Hash> relayed;
  };
  /// What our journal has of all that is pending.
  struct Holdings {
    std::optional<Cursor> end;
    std::set<Hash> records;
    std::map<TicketId, Ticket> tickets;
    std::set<TicketId> sealed;

    [[nodiscard]] const Ticket* ticket(const std::optional<TicketId>& id) const;
  };
  struct Verified {
    std::vector<Envelope> records;
    std::vector<DonorName> names;
  };

  Holdings read_holdings(Transaction& tx) const;
  [[nodiscard]] bool must_wait(const Envelope& record, const Holdings& held,
                               const std::set<Hash>& awaited) const;
  /// Takes out of the pending pages all that need not wait for another record.
  Verified verify(Holdings& held);
  void store(Transaction& tx, std::span<const Envelope> records) const;
  void store_pending(std::optional<Time> their_time, Time came_at);

  Parts parts_;
  std::string peer_;
  std::optional<Cursor> saved_;
  std::optional<Cursor> read_to_;
  bool is_brief_ = false;
  bool is_at_end_ = false;
  std::deque<Pending> pending_;
};

/// Tells `peers` how their clocks stood when we last took a page of theirs.
void recall_clocks(Transaction& tx, Peers& peers);

}  // namespace foldpost
