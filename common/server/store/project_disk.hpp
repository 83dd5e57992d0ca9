#pragma once

// What each project's results take of this server's store.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::project_disk {

/// `bytes` may be negative.
inline void add(Transaction& tx, const ProjectId& project, std::int64_t bytes) {
  if (bytes == 0) return;
  tx.execute(
      "INSERT INTO project_disk AS disk VALUES ($1, $2)"
      " ON CONFLICT (project) DO UPDATE SET bytes = disk.bytes + $2",
      project, bytes);
}

}  // namespace foldpost::project_disk
