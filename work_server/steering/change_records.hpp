#pragma once

#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"
#include "work_server/steering/staff_change.hpp"

namespace foldpost {

/// Signs a change that has been made, and puts it in the journal. A large one takes several
/// records. Gives their hashes.
std::vector<Hash> record_change(Transaction& tx, const Identity& self, Journal& journal,
                                StaffChange change);
/// Once, after an upgrade: records what staff did before their changes were recorded.
void record_earlier_changes(Transaction& tx, const Identity& self, Journal& journal);
bool has_unrecorded_changes(Transaction& tx);
/// A peer has shown that they were recorded, in a database that has since been lost.
void forget_unrecorded_changes(Transaction& tx);

}  // namespace foldpost
