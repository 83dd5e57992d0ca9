#pragma once

// The latest backup that has all of this server's results, on another disk.

#include "common/server/database/transaction.hpp"

namespace foldpost::last_backup {

void note(Transaction& tx, Time began_at);
std::optional<Time> began_at(Transaction& tx);

}  // namespace foldpost::last_backup
