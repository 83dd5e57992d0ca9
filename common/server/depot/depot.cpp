#include "common/server/depot/depot.hpp"

#include <spdlog/spdlog.h>

#include "common/server/storage/folder_store.hpp"
#include "common/server/storage/s3_store.hpp"

namespace foldpost {
namespace {

/// They mostly wait, for a sync or for a store.
constexpr std::size_t kDiskThreads = 32;

void require_listed(const ServerFolder& folder, const Directory& directory) {
  const ServerEntry* entry = directory.find_active(folder.key.public_key());
  if (entry == nullptr || entry->name != folder.settings.name ||
      entry->role != folder.settings.role) {
    throw Error(
        "version {} of the directory does not list this key for a {} server named {}: check "
        "server.toml, or run 'foldpost network add' again (after a new key, 'foldpost network "
        "replace-key')",
        directory.version, name_of(folder.settings.role), folder.settings.name);
  }
}

}  // namespace

os::Descriptor take_folder(const ServerFolder& folder) {
  if (!fs::exists(folder.path / kDirectoryFileName)) {
    throw Error(
        "{} is in no network yet: run 'foldpost network add' with its folder or, if it was added "
        "by its card, copy the network's {} into {}",
        folder.settings.name, kDirectoryFileName, folder.path);
  }
  folder.require_restored();
  auto lock = ServerFolder::lock(folder.path);
  require_listed(folder, *DirectoryFile(os::real_disk(), folder.path).current());
  return lock;
}

std::unique_ptr<BlobStore> open_store(const ServerFolder& folder, os::Disk& disk) {
  if (!folder.settings.store) return std::make_unique<FolderStore>(disk, folder.blobs());
  return open_s3_store(*folder.settings.store,
                       {.server = folder.settings.name,
                        .root_key = DirectoryFile(disk, folder.path).current().signer()});
}

Depot::Depot(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock)
    : folder(std::move(server_folder)),
      disk(its_disk),
      clock(its_clock),
      directory(disk, folder.path),
      gate({.limits = folder.settings.limits,
            .stall_limit = folder.settings.stall_limit,
            .own_key = folder.key.public_key(),
            .directory = directory,
            .clock = clock,
            .disk = disk,
            .folder = folder.uploads()}),
      store(open_store(folder, disk)),
      blobs(*store),
      uploads(disk, folder.uploads(),
              folder.settings.role == Role::collect && !folder.settings.store ? FramesRead::later
                                                                              : FramesRead::soon),
      disk_workers(kDiskThreads) {
  // The settings may have a new URL.
  if (const std::string card = encode(folder.card()) + '\n';
      !fs::exists(folder.card_file()) || os::read_file(folder.card_file(), kMiB) != card) {
    disk.replace(folder.card_file(), card);
  }
  disk.remove(folder.scratch());
  disk.create_folder(folder.scratch());
}

Intake::Parts Depot::intake_parts(Desk& desk) {
  return {.server = name(),
          .key = folder.key,
          .directory = directory,
          .clock = clock,
          .gate = gate,
          .blobs = blobs,
          .uploads = uploads,
          .disk_workers = disk_workers,
          .scratch = folder.scratch(),
          .desk = desk};
}

void Depot::watch_store(const std::stop_token& stop) {
  constexpr Duration kLookEvery = 2s;
  for (bool was_down = false; folder.settings.store && !stop.stop_requested();
       os::pause_for(kLookEvery, stop)) {
    const auto trouble = blobs.find_trouble();
    gate.note_store(trouble.has_value());
    if (std::exchange(was_down, trouble.has_value()) == trouble.has_value()) continue;
    trouble ? spdlog::error("{}: check it, and the store's settings in server.toml", *trouble)
            : spdlog::info("the store is back");
  }
}

}  // namespace foldpost
