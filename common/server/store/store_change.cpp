#include "common/server/store/store_change.hpp"

#include <spdlog/spdlog.h>

#include "common/server/database/term.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/folder_store.hpp"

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

/// Judged by a sample, of which a few may have been lost before.
bool lacks_files(const std::vector<Hash>& sample, const BlobStore& store, const FolderStore& own) {
  // A vacant store can be listed, but will not say that a file is missing.
  std::map<int, std::vector<Hash>> parts;
  const auto is_found = [&](const Hash& hash) {
    const int part = static_cast<std::uint8_t>(hash.bytes().front());
    if (!parts.contains(part)) parts[part] = store.list(part);
    return std::ranges::contains(parts[part], hash) || own.has(hash);
  };
  return 2 * std::ranges::count_if(sample, is_found) < std::ssize(sample);
}

}  // namespace

void adopt_store(const ServerFolder& folder, BlobStore& blobs, Database& database,
                 const std::stop_token& stop) {
  const auto now = folder.settings.store.transform(&S3Settings::url);
  const auto before = database.read_blocking(LeaderRecord::read).store;
  if (!before && !now) return;
  FolderStore own(folder.blobs());
  try {
    const bool is_new = blobs.is_vacant() || before != now;
    // A copy that was cut short has the first files, and lacks the last.
    const auto lacks = [&](const std::vector<Hash>& sample) {
      return lacks_files(sample, blobs, own);
    };
    if (is_new && std::ranges::any_of(database.read_blocking(file_owners::first_and_last), lacks)) {
      throw Error(
          "the server's files were in {}, and {} lacks them: set 'store' and 'store_endpoint' in "
          "server.toml as they were, "
          "or copy the files over",
          before.value_or("the folder of the process that last ran"), now.value_or(folder.blobs()));
    }
    if (is_new) blobs.occupy();
  } catch (const StoreUnavailable&) {
    if (before == now && own.is_empty()) return;
    throw;
  }
  if (now) move_files(own, blobs, stop);
  if (before != now)
    database.transact_blocking([&](Transaction& tx) { LeaderRecord::save_store(tx, now); });
}

}  // namespace foldpost
