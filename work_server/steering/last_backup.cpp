#include "work_server/steering/last_backup.hpp"

namespace foldpost::last_backup {

void note(Transaction& tx, Time began_at) {
  tx.execute(
      "INSERT INTO last_backup VALUES (true, $1)"
      " ON CONFLICT (only_row) DO UPDATE SET began_at = greatest(last_backup.began_at, $1)",
      began_at);
}

std::optional<Time> began_at(Transaction& tx) {
  return tx.find<Time>("SELECT began_at FROM last_backup");
}

}  // namespace foldpost::last_backup
