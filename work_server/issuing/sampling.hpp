#pragma once

// Which results have their energy recomputed.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::sampling {

/// For a device with that many full checks passed since its last invalid result.
double chance_of_check(std::int64_t passed);
/// From 0 up to 1. Only those who know `secret` can foresee it.
double lot_of(const Ticket& ticket, std::string_view secret);

/// The host cannot tell without `secret`, and a second try at a check draws the same lot.
bool is_due(const Ticket& ticket, std::int64_t passed, std::string_view secret);
std::int64_t count_passed(Transaction& tx, const Ticket& ticket);
void note_passed(Transaction& tx, const Ticket& ticket);
void forget_record(Transaction& tx, const Ticket& ticket);

}  // namespace foldpost::sampling
