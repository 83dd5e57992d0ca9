#pragma once

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::stats {

/// Works every earning out again from the records, and every sum from the earnings. `tx` is one
/// snapshot, in which the newest records may be waiting their turn.
void audit_tallies(Transaction& tx, AuditReport& report);

}  // namespace foldpost::stats
