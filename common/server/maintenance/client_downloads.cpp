#include "common/server/maintenance/client_downloads.hpp"

#include <spdlog/spdlog.h>

#include "common/server/store/file_owners.hpp"
#include "common/server/store/missing_files.hpp"
#include "common/server/store/receive_file.hpp"

namespace foldpost {
namespace {

std::vector<ClientDownload> downloads_in(const DirectoryFile& directory) {
  return directory.current()->clients.value_or(ClientReleases()).downloads;
}

}  // namespace

void ClientDownloads::follow_directory() const {
  // No project or ticket has this id.
  const ProjectId owner;
  std::vector<FileRef> dropped;
  database.transact_blocking([&](Transaction& tx) {
    std::set held(std::from_range, tx.column<Hash>("SELECT hash FROM client_downloads"));
    for (const ClientDownload& each : downloads_in(directory)) {
      if (held.erase(each.sha256) > 0) continue;
      const std::vector<FileRef> file(1, {.sha256 = each.sha256});
      tx.execute("INSERT INTO client_downloads VALUES ($1) ON CONFLICT DO NOTHING", each.sha256);
      file_owners::claim(tx, owner, file);
      healer.want(tx, file);
    }
    for (const Hash& hash : held) {
      tx.execute("DELETE FROM client_downloads WHERE hash = $1", hash);
      dropped.push_back({.sha256 = hash});
    }
    file_owners::release(tx, owner, dropped);
    if (!dropped.empty()) missing_files::remove_unowned(tx);
  });
  if (!dropped.empty()) file_owners::remove_unowned(database, files.blobs, dropped);
}

void ClientDownloads::run(const std::stop_token& stop) const {
  while (!stop.stop_requested()) {
    const auto seen = directory.changed().mark();
    try {
      if (directory.current()->clients) follow_directory();
      directory.changed().wait(seen, 24h, stop);
    } catch (const std::exception& failure) {
      spdlog::error("cannot take note of the client's downloads: {}", failure.what());
      os::pause_for(10s, stop);
    }
  }
}

Task<Response> ClientDownloads::put_file(Request& request) const {
  const Hash hash = Hash::parse(request.captures[0]);
  const auto listed = downloads_in(directory);
  const auto download = std::ranges::find(listed, hash, &ClientDownload::sha256);
  if (download == listed.end() || download->size != request.body_size)
    throw HttpError(Status::forbidden, "the directory lists no such download");
  const auto pass = co_await disk_workers.run([&] {
    follow_directory();
    return admission.begin_upload(request, request.body_size);
  });
  if (!pass) throw HttpError(Status::unavailable, "{}", pass.error().reason);
  co_await receive_file(request, hash, files.blobs, files.disk, disk_workers, files.scratch);
  co_await database.transact(
      [&](Transaction& tx) { missing_files::remove(tx, {{.sha256 = hash}}); });
  co_return Response{.body = "{}"};
}

void ClientDownloads::add_to(Router& router) const {
  router.add("PUT", route::kClientDownload, &ClientDownloads::put_file, *this);
}

}  // namespace foldpost
