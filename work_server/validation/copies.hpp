#pragma once

#include "common/runner/jobs.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// Says whether a valid result that ends at `step` is a copy of another, and remembers it if not.
/// Two hosts that ran the same unit may honestly agree.
bool is_copy(Transaction& tx, const Unit& unit, std::int64_t step, const Checked& marks);

}  // namespace foldpost
