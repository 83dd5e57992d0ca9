#pragma once

#include "common/delivery/handover.hpp"
#include "common/records/seal.hpp"
#include "common/runner/jobs.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// Says whether a valid result that ends at `step` is a copy of another, and remembers it if not.
/// Two hosts that ran the same unit may honestly agree.
bool is_copy(Transaction& tx, const Ticket& ticket, std::int64_t step, const Checked& marks);
/// Whether a result of which only the state came has the state of the one that was used in its
/// place, which any host can download. A host that truly got the same state has the same frames
/// too.
bool is_copy_of_used(Transaction& tx, const Parcel& result, const Checked& marks);

/// Up to `most` of those of tickets from `week` or before.
void forget_marks(Transaction& tx, Week week, std::int64_t most);

}  // namespace foldpost
