#include "common/os/file_system.hpp"
#include "common/program/settings_edit.hpp"
#include "common/program/settings_file.hpp"
#include "common/server/database/migrate.hpp"
#include "common/server/database/postgres_tools.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/maintenance/routes.hpp"
#include "common/server/store/missing_files.hpp"

namespace foldpost {

Task<Response> BackupRoutes::post_backup(Request& request) const {
  const Time now = staff.require_unlimited(request).now;
  const bool lacks_no_record = peers.agree_that_we_lack_nothing();
  const auto query = decode<BackupQuery>(co_await request.read_body(kMaxMessageBytes));
  const BackupStart start = co_await database.read([&](Transaction& tx) {
    std::string settings =
        os::read_file(folder.path / kServerSettingsFile, SettingsFile::kMaxBytes);
    for (const char* key : kSettingsOfLiveData)
      settings = with_setting(settings, {}, key, std::nullopt);
    const bool is_whole =
        lacks_no_record && returned_tickets::count(tx) + missing_files::count(tx) == 0;
    return BackupStart{
        .continues = !query.earlier || journal_table::may_pass_through(tx, *query.earlier),
        .journal = journal_table::end(tx),
        .files = {{kServerSettingsFile, settings},
                  {kServerCardFile, encode(folder.card()) + '\n'},
                  {kDirectoryFileName, encode(directory.current().envelope())}},
        .began_at = is_whole ? std::optional(now) : std::nullopt,
        .file_system = folder.settings.store ? std::nullopt
                                             : std::optional(os::file_system_of(folder.blobs()))};
  });
  co_return json_response(start);
}

Task<Response> BackupRoutes::get_database(Request& request) const {
  const StaffMember member = staff.require_unlimited(request);
  co_return co_await disk_workers.run([&] {
    // A dump is compressed, and has no indexes.
    const auto most_bytes = database.read_blocking(database_bytes) / 2;
    const auto pass = admission.begin_upload(request, most_bytes);
    if (!pass) {
      throw HttpError(
          Status::unavailable,
          "the server has no room for a dump: back it up from its folder, to another disk");
    }
    database.transact_blocking([&](Transaction& tx) { member.record(tx, "began a backup"); });
    // The file outlives its folder for as long as it is open.
    const os::ScratchFolder scratch(folder.scratch());
    dump_database(connection_string, scratch.path() / "dump");
    (*pass)->note_moved(most_bytes);
    return Response{.content_type = "application/octet-stream",
                    .file = std::make_shared<os::ReadableFile>(scratch.path() / "dump"),
                    .on_sent = std::bind_front(&Admission::Permit::note_moved, *pass)};
  });
}

Task<Response> BackupRoutes::get_file_list(Request& request) const {
  staff.require_unlimited(request);
  const std::int64_t part = parse_integer("the part", request.captures[0]);
  require_between("the part", part, 0, BlobStore::kParts - 1);
  co_return co_await disk_workers.run([&] {
    blobs.require_usable();
    return json_response(FileList{.files = blobs.list(static_cast<int>(part))});
  });
}

void BackupRoutes::add_to(Router& router) const {
  router.add("POST", route::kBackup, &BackupRoutes::post_backup, *this);
  router.add("GET", route::kBackupDatabase, &BackupRoutes::get_database, *this);
  router.add("GET", route::kBackupFiles, &BackupRoutes::get_file_list, *this);
}

}  // namespace foldpost
