#pragma once

// The ledger and its totals, kept in step with the journal. records/ledger.hpp has the rule.

#include "common/records/donor_flags.hpp"
#include "common/records/ledger.hpp"
#include "common/records/points.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// Replaces the ticket's entry, `before`, by what its records now say, and moves the totals too.
void update_ledger(Transaction& tx, const std::optional<LedgerEntry>& before,
                   const TicketHistory& history);

struct DonorShare {
  PublicKey donor;
  std::int64_t share = 0;
  std::int64_t invalid = 0;
};
/// Removes the entries of `tickets`. The totals get what is sealed in their place.
void seal_ledger(Transaction& tx, const std::vector<TicketId>& tickets,
                 const std::vector<DonorShare>& sealed);
std::optional<LedgerEntry> ledger_entry(Transaction& tx, const TicketId& ticket);

/// From every server's credits and invalid verdicts. Expired tickets are the origin's to add.
Standing ledger_standing(Transaction& tx, const PublicKey& donor);

bool has_returned_a_unit(Transaction& tx, const PublicKey& donor);

/// For staff: it reads the whole ledger.
DonorList find_donors(Transaction& tx, const DonorQuery& query);

/// The donors whose totals are not the sums of their entries.
std::vector<std::string> find_wrong_totals(Transaction& tx);

}  // namespace foldpost
