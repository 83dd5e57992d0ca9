#include "common/server/depot/store_change.hpp"

#include <spdlog/spdlog.h>

#include "common/server/storage/folder_store.hpp"

namespace foldpost {
namespace {

void move_files(FolderStore& from, BlobStore& to, const std::stop_token& stop) {
  std::int64_t moved = 0;
  for (int part = 0; part < BlobStore::kParts; ++part) {
    for (const Hash& hash : from.list(part)) {
      if (stop.stop_requested())
        throw Error("stopped while moving files to the store: the next start goes on");
      if (const auto damage = from.find_damage({.name = "stored", .sha256 = hash})) {
        spdlog::warn("{}, so it stays behind under the name .damaged", *damage);
        fs::rename(from.path_of(hash), from.path_of(hash).concat(".damaged"));
        continue;
      }
      if (moved++ == 0) spdlog::info("moving this folder's files to the store");
      to.commit(from.path_of(hash), hash);
      from.remove({hash});
    }
  }
  if (moved > 0) spdlog::info("moved {} to the store", count_of(moved, "file"));
}

}  // namespace

void adopt_store(Depot& depot, Database& database, const std::stop_token& stop) {
  const auto now = depot.folder.settings.store.transform(&S3Settings::url);
  if (now) {
    FolderStore own(depot.folder.blobs());
    move_files(own, depot.blobs, stop);
  }
  const auto before = database.read_here([](Transaction& tx) {
    return tx.value<std::optional<std::string>>("SELECT store FROM lead");
  });
  if (before == now) return;
  const auto sample = database.read_here([](Transaction& tx) {
    return tx.rows<Hash>("SELECT DISTINCT hash FROM file_owners ORDER BY hash LIMIT 20");
  });
  const auto found = std::ranges::count_if(sample | std::views::keys,
                                           [&](const Hash& hash) { return depot.blobs.has(hash); });
  // A few may have been lost before.
  if (2 * found < std::ssize(sample)) {
    throw Error(
        "the server's files were in {}, and {} lacks them: set 'store' in server.toml as it was, "
        "or copy them over",
        before.value_or("the folder of the process that last ran"),
        now.value_or(depot.folder.blobs()));
  }
  database.transact_here([&](Transaction& tx) { tx.execute("UPDATE lead SET store = $1", now); });
}

}  // namespace foldpost
