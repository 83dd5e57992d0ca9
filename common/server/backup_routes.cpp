#include "common/server/backup_routes.hpp"

#include "common/program/settings_edit.hpp"
#include "common/program/settings_file.hpp"
#include "common/server/storage/dumps.hpp"

namespace foldpost {
namespace {

Task<net::Response> post_backup(Node& node, net::Request& request) {
  node.require_staff(request);
  const auto query = decode<BackupQuery>(co_await request.read_body(kMaxMessageBytes));
  const BackupStart start = co_await node.database.read([&](Transaction& tx) {
    std::string settings =
        os::read_file(node.folder.path / kServerSettingsFile, SettingsFile::kMaxBytes);
    for (const char* key : kSettingsOfLiveData)
      settings = with_setting(settings, {}, key, std::nullopt);
    return BackupStart{
        .continues = !query.earlier || Journal::passes_through(tx, *query.earlier),
        .journal = Journal::end(tx),
        .files = {{kServerSettingsFile, settings},
                  {kServerCardFile, encode(node.folder.card()) + '\n'},
                  {kDirectoryFileName, encode(node.directory.current().envelope())}}};
  });
  co_return net::json_response(start);
}

Task<net::Response> get_database(Node& node, net::Request& request) {
  const Staffer staffer = node.require_staff(request);
  co_return co_await node.disk_workers.run([&] {
    // A dump is compressed, and has no indexes.
    const auto most_bytes = node.database.read_here([](Transaction& tx) {
      return tx.value<std::int64_t>("SELECT pg_database_size(current_database()) / 2");
    });
    const auto pass = node.gate.begin_upload(request, most_bytes);
    if (!pass) {
      throw net::HttpError(
          net::Status::unavailable,
          "the server has no room for a dump: back it up from its folder, to another disk");
    }
    node.database.transact_here([&](Transaction& tx) { staffer.record(tx, "began a backup"); });
    // The file outlives its folder for as long as it is open.
    const os::ScratchFolder scratch(node.folder.scratch());
    dump_database(node.connection_string(), scratch.path() / "dump");
    (*pass)->note_moved(most_bytes);
    return net::Response{.content_type = "application/octet-stream",
                         .file = std::make_shared<os::ReadableFile>(scratch.path() / "dump"),
                         .on_sent = std::bind_front(&Gate::Pass::note_moved, *pass)};
  });
}

Task<net::Response> get_file_list(Node& node, net::Request& request) {
  node.require_staff(request);
  const std::int64_t part = parse_integer("the part", request.captures[0]);
  require_between("the part", part, 0, BlobStore::kParts - 1);
  co_return co_await node.disk_workers.run([&] {
    node.blobs.require_usable();
    return net::json_response(FileList{.files = node.blobs.list(static_cast<int>(part))});
  });
}

}  // namespace

void add_backup_routes(net::Router& router, Node& node) {
  router.add("POST", route::kBackup, std::bind_front(post_backup, std::ref(node)));
  router.add("GET", route::kBackupDatabase, std::bind_front(get_database, std::ref(node)));
  router.add("GET", route::kBackupFiles, std::bind_front(get_file_list, std::ref(node)));
}

}  // namespace foldpost
