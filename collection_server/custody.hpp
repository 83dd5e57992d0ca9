#pragma once

#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Decides how long a collector keeps each result.
class Custody final : public ServerRole {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    BlobStore& blobs;
  };

  Custody(const Parts& parts, Duration retention) : parts_(parts), retention_(retention) {}

  void add_status(Transaction& tx, ServerStatus& status) override;
  void clean_up(const std::stop_token& stop) override;
  /// After a restore, takes a result back if its files outlived the database. If they did not, and
  /// the origin still waits for them, it is told, so that it issues the unit again at once.
  void recover(const Ticket& ticket);

 private:
  /// Removes the files of results that were forwarded to `origin` a retention period ago, and have
  /// their verdicts. Any that still has none is forwarded again. It does nothing while the origin
  /// is away, since it may come back without its disk, or until it has caught up.
  void end_retention(const std::string& origin, const std::stop_token& stop);

  Parts parts_;
  Duration retention_;
};

}  // namespace foldpost
