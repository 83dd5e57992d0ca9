#pragma once

#include "common/server/database/database.hpp"
#include "common/server/intake/uploads.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

/// Removes abandoned uploads, orphan files, and whatever the role no longer needs.
struct Cleanup {
  const os::Clock& clock;
  Peers& peers;
  Database& database;
  BlobStore& blobs;
  Uploads& uploads;
  ServerRole& role;
  /// How long a file that nothing names is kept.
  Duration grace;

  /// Until a stop request.
  void run(const std::stop_token& stop) const;

 private:
  void sweep_orphans(const std::stop_token& stop) const;
};

}  // namespace foldpost
