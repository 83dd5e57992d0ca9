#pragma once

#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// All that follows on a work server from pruning its own tickets. `local` is what its journal has
/// of them, which is less than `sealed` only if it has been restored or rebuilt.
void prune_own_tickets(Transaction& tx, Week week, const Segment& local, const Segment& sealed,
                       Time now);

}  // namespace foldpost
