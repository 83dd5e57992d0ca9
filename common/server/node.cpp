#include "common/server/node.hpp"

#include "common/server/storage/migrate.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kDiskThreads = 8;

os::Descriptor take_folder(const ServerFolder& folder) {
  if (!fs::exists(folder.path / kDirectoryFileName)) {
    throw Error(
        "{} is in no network yet: run 'foldpost network add' with its folder or, if it was added "
        "by its card, copy the network's {} into {}",
        folder.settings.name, kDirectoryFileName, folder.path);
  }
  auto lock = os::try_lock(folder.lock_file());
  if (!lock) throw Error("another server is running in {}: stop it first", folder.path);
  return *std::move(lock);
}

void require_listed(const ServerFolder& folder, const Directory& directory) {
  const ServerEntry* entry = directory.find_active(folder.key.public_key());
  if (entry == nullptr || entry->name != folder.settings.name ||
      entry->role != folder.settings.role) {
    throw Error(
        "version {} of the directory does not list this key for a {} server named {}: check "
        "server.toml, or run 'foldpost network add' again",
        directory.version, name_of(folder.settings.role), folder.settings.name);
  }
}

std::unique_ptr<PrivatePostgres> start_postgres(const ServerFolder& folder,
                                                const Directory& directory, os::Disk& disk,
                                                const std::stop_token& stop) {
  require_listed(folder, directory);
  if (folder.settings.database) return nullptr;
  return std::make_unique<PrivatePostgres>(disk, folder.postgres(), stop);
}

}  // namespace

Node::Node(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock,
           const std::stop_token& stop)
    : folder(std::move(server_folder)),
      disk(its_disk),
      clock(its_clock),
      lock(take_folder(folder)),
      directory(disk, folder.path),
      postgres(start_postgres(folder, *directory.current(), disk, stop)),
      database(postgres ? postgres->connection_string() : folder.settings.database.value_or("")),
      blobs(disk, folder.blobs()),
      uploads(disk, folder.uploads()),
      disk_workers(kDiskThreads),
      intake({.server = name(),
              .key = folder.key,
              .clock = clock,
              .directory = directory,
              .database = database,
              .journal = journal,
              .blobs = blobs,
              .uploads = uploads,
              .disk_workers = disk_workers}) {
  disk.remove(folder.scratch());
  disk.create_folder(folder.scratch());
  try {
    database.transact_here(
        [&](Transaction& tx) { prepare_database(tx, name(), directory.current().signer()); });
  } catch (const DatabaseError& failure) {
    if (postgres) throw;
    throw Error("{}: check that it is running, and the setting 'database' in server.toml",
                failure.what());
  }
}

void Node::require_staff(const net::Request& request) const {
  const PublicKey& caller = request.caller();
  if (caller != folder.key.public_key() && !directory.current()->is_full_staff(caller)) {
    throw net::HttpError(net::Status::forbidden, "only staff may do this");
  }
}

}  // namespace foldpost
