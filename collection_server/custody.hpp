#pragma once

#include "collection_server/copy_room.hpp"
#include "collection_server/sealed_copies.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Removes the copies that a collector no longer needs or has no room for, and counts the rest.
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

  Custody(const Parts& parts, CopyRoom& room, const SealedCopier& sealed)
      : parts_(parts), room_(room), sealed_(sealed) {}

  void add_status(Transaction& tx, ServerStatus& status) override;
  void clean_up(const std::stop_token& stop) override;
  bool has_read_to(Transaction& tx, std::int64_t position) override;
  void prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
             const Segment& sealed) override;
  /// After a restore, for a result that its origin lacks. It is held again if its files outlived
  /// the database. If not, a loss is signed, so that its host is asked for it.
  void recover(const TicketId& id);

 private:
  using Choose = std::vector<TicketId> (*)(Transaction&, const std::string& origin);

  /// It does nothing while the origin is away or recovering, as ours may then be the only copies.
  void remove_copies_of(const std::string& origin, const std::stop_token& stop);
  /// Gives how many were chosen.
  std::int64_t remove(const std::string& origin, Choose choose);

  Parts parts_;
  CopyRoom& room_;
  const SealedCopier& sealed_;
  std::optional<Instant> counted_at_;
};

}  // namespace foldpost
