#pragma once

// The ledger and its totals, kept in step with the journal. protocol/ledger.hpp has the rule.

#include "common/protocol/donor_flags.hpp"
#include "common/protocol/ledger.hpp"
#include "common/protocol/points.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

/// Makes the ticket's entry what its records now say, and moves the totals by the difference.
void update_ledger(Transaction& tx, const TicketHistory& history);

std::optional<LedgerEntry> ledger_entry(Transaction& tx, const TicketId& ticket);

/// From every server's credits and invalid verdicts. Expired tickets are the origin's to add.
Standing ledger_standing(Transaction& tx, const PublicKey& donor);

bool has_returned_a_unit(Transaction& tx, const PublicKey& donor);

/// For staff: it reads the whole ledger.
DonorList find_donors(Transaction& tx, const DonorQuery& query);

/// The donors whose totals are not the sums of their entries.
std::vector<std::string> find_wrong_totals(Transaction& tx);

}  // namespace foldpost
