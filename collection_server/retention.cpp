#include "collection_server/retention.hpp"

#include <spdlog/spdlog.h>

#include "common/server/storage/file_owners.hpp"

namespace foldpost {
namespace {

struct Batch {
  std::int64_t looked_at = 0;
  std::int64_t expired = 0;
  std::vector<FileRef> files;
};

Batch expire_some(Transaction& tx, const std::string& origin, Time now, Duration retention) {
  Batch batch;
  for (const auto& [id, manifest] : tx.rows<TicketId, Hash>(
           "SELECT ticket, manifest FROM results"
           " WHERE origin = $1 AND settled_at < $2 AND removed_at IS NULL LIMIT 100",
           origin, now - retention)) {
    ++batch.looked_at;
    if (Journal::history(tx, id).verdict_for(manifest) == nullptr) {
      tx.execute("UPDATE results SET settled_at = NULL WHERE ticket = $1", id);
      continue;
    }
    const auto files = Journal::get(tx, manifest).peek<Manifest>().files;
    tx.execute("UPDATE results SET removed_at = $2 WHERE ticket = $1", id, now);
    file_owners::release(tx, id, files);
    batch.files.append_range(files);
    ++batch.expired;
  }
  return batch;
}

}  // namespace

void end_retention(Node& node, const std::string& origin, const std::stop_token& stop) {
  std::int64_t expired = 0;
  while (!stop.stop_requested() && node.peers.has_caught_up_with_us(origin)) {
    const auto now = node.peers.time_at(origin);
    if (!now) break;
    const Batch batch = node.database.transact_here([&](Transaction& tx) {
      return expire_some(tx, origin, *now, node.folder.settings.retention);
    });
    if (batch.looked_at == 0) break;
    file_owners::remove_unowned(node.database, node.blobs, batch.files);
    expired += batch.expired;
  }
  if (expired > 0) spdlog::info("removed {} of {}", count_of(expired, "forwarded result"), origin);
}

}  // namespace foldpost
