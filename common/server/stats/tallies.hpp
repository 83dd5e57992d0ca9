#pragma once

// The earnings and their sums in the database, kept a moment behind the journal.

#include "common/protocol/staff_messages.hpp"
#include "common/records/project_note.hpp"
#include "common/records/teams.hpp"
#include "common/server/stats/earning_table.hpp"
#include "common/server/stats/sealed_earnings.hpp"
#include "common/server/stats/sum_tables.hpp"

namespace foldpost::stats {

struct Progress {
  /// In the journal.
  std::int64_t position = 0;
  std::int64_t batch = 0;
};

struct EarningChanges {
  std::vector<Movement> movements;
  /// By name: how many more of its earnings are uncredited.
  std::map<std::string, std::int64_t> uncredited;
};

/// What one step has changed.
struct Batch {
  std::int64_t number = 0;
  EarningChanges earnings;
  /// Those that the movements have changed.
  std::vector<Stint> stints;
  std::vector<HostTime> hosts;
  std::vector<Team> teams;
  std::vector<ProjectNote> notes;
  std::map<PublicKey, DonorFlags> flags;
  /// Nothing was left for the next step.
  bool is_last = false;
};

Progress read_progress(Transaction& tx);
bool is_up_to_date(Transaction& tx);

/// Takes the next few thousand records in. For Database::write_derived().
Batch advance(Transaction& tx);

/// Saves these, and moves every sum by the difference.
EarningChanges set_earnings(Transaction& tx, const Earnings& earnings);
/// Puts `sealed` in the place of the entries of `tickets`, in the ledger and in the stats. It needs
/// a transaction of the writer, and waits for any batch that is under way.
void seal_credits(Transaction& tx, const std::vector<TicketId>& tickets,
                  const std::vector<SealedCredits>& sealed);

/// Works every earning out again from the records, and every sum from the earnings. `tx` is one
/// snapshot, in which the newest records may be waiting their turn.
void audit_tallies(Transaction& tx, AuditReport& report);

}  // namespace foldpost::stats
