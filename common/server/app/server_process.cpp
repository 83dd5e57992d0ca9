#include "common/server/app/server_process.hpp"

#include <spdlog/spdlog.h>

#include "common/server/folder/disk_reserve.hpp"
#include "common/server/routes/routes.hpp"
#include "common/server/store/open_store.hpp"

namespace foldpost {
namespace {

/// They mostly wait, for a sync or for a store.
constexpr std::size_t kDiskThreads = 32;

/// One reverse proxy or one Prometheus may be the only caller.
constexpr net::ConnectionLimits kWebConnections{.total = 256, .per_address = 256};
constexpr net::ConnectionLimits kMetricsConnections{.total = 16, .per_address = 16};

/// Connections must not take the descriptors that files and the database need.
net::ConnectionLimits affordable_connections(const AdmissionLimits& limits) {
  constexpr std::int64_t kOtherDescriptors = 1000;
  const std::int64_t descriptors = os::allow_all_descriptors();
  const std::int64_t spare =
      std::max(descriptors - (2 * limits.transfers) - kOtherDescriptors, descriptors / 2);
  if (spare >= limits.connections.total) return limits.connections;
  spdlog::warn("taking only {}, as the system allows {}: raise 'ulimit -Hn'",
               count_of(spare, "connection"), count_of(descriptors, "open file"));
  return {.total = spare, .per_address = limits.connections.per_address};
}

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
  DiskReserve(folder).draw();
  require_listed(folder, *DirectoryFile(os::real_disk(), folder.path).current());
  return lock;
}

ServerProcess::ServerProcess(ServerFolder server_folder, os::Disk& its_disk)
    : folder(std::move(server_folder)),
      disk(its_disk),
      directory(disk, folder.path),
      self{.name = folder.settings.name,
           .role = folder.settings.role,
           .key = folder.key,
           .directory = directory},
      admission({.limits = folder.settings.limits,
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

OfferHandler::Parts ServerProcess::offer_handler_parts(OfferJudge& judge) {
  return {.self = self,
          .clock = clock,
          .admission = admission,
          .signatures = signatures,
          .blobs = blobs,
          .uploads = uploads,
          .disk_workers = disk_workers,
          .scratch = folder.scratch(),
          .judge = judge};
}

Router ServerProcess::file_routes(OfferHandler& offers) {
  Router router;
  DownloadRoute(self.name, admission, blobs, disk_workers).add_to(router);
  SegmentRoute(self, admission, blobs, disk, disk_workers, folder.scratch()).add_to(router);
  offers.add_routes(router);
  router.finish_with([this](Response& response) {
    response.headers.try_emplace(kDirectoryVersionHeader,
                                 std::to_string(directory.current()->version));
  });
  return router;
}

void ServerProcess::listen(net::HttpServer& http, const Routers& routers) const {
  const ServerSettings& settings = folder.settings;
  http.listen(settings.listen, routers.protocol, folder.key,
              affordable_connections(settings.limits));
  if (settings.web) http.listen(*settings.web, routers.web, std::nullopt, kWebConnections);
  if (settings.metrics)
    http.listen(*settings.metrics, routers.metrics, std::nullopt, kMetricsConnections);
}

void ServerProcess::watch_store(const std::stop_token& stop) {
  constexpr Duration kLookEvery = 2s;
  for (bool was_down = false; folder.settings.store && !stop.stop_requested();
       os::pause_for(kLookEvery, stop)) {
    const auto trouble = blobs.find_trouble();
    admission.note_store(trouble.has_value());
    if (std::exchange(was_down, trouble.has_value()) == trouble.has_value()) continue;
    trouble ? spdlog::error("{}: check it, and the store's settings in server.toml", *trouble)
            : spdlog::info("the store is back");
  }
}

}  // namespace foldpost
