#include "admin/backup/sources.hpp"

#include "admin/backup/folder_database.hpp"
#include "admin/staff/staff_client.hpp"
#include "admin/staff/staff_folder.hpp"
#include "common/server/database/postgres_tools.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/store/folder_store.hpp"
#include "common/server/store/open_store.hpp"

namespace foldpost {
namespace {

std::unique_ptr<BlobStore> store_of(const ServerFolder& folder) {
  folder.require_restored();
  if (folder.settings.store) {
    if (!FolderStore(folder.blobs()).is_empty()) {
      throw BadInput(
          "{} still has files of its own: start the server, which moves them to its store",
          folder.path);
    }
    auto store = open_store(folder, os::real_disk());
    store->require_usable();
    return store;
  }
  if (!fs::exists(folder.blobs()))
    throw BadInput("{} has not finished its first start, so it has nothing to back up",
                   folder.path);
  return std::make_unique<FolderStore>(folder.blobs());
}

class LocalSource final : public BackupSource {
 public:
  explicit LocalSource(const fs::path& server)
      : folder_(ServerFolder::open(server)), files_(store_of(folder_)) {}

  [[nodiscard]] std::string name() const override { return folder_.settings.name; }
  [[nodiscard]] Role role() const override { return folder_.settings.role; }
  [[nodiscard]] PublicKey root_key() const override {
    return DirectoryFile(os::real_disk(), folder_.path).network_key();
  }
  FileSource& files() override { return files_; }

  BackupStart dump(const BackupQuery& query, const fs::path& file) override {
    const auto server_lock = os::try_lock(folder_.lock_file());
    const BackupStart told = server_lock ? BackupStart() : ask_server();
    FolderDatabase opened(folder_, !server_lock);
    BackupStart start = opened.database().read_blocking([&](Transaction& tx) {
      return BackupStart{
          .continues = !query.earlier || journal_table::may_pass_through(tx, *query.earlier),
          .journal = journal_table::end(tx),
          .began_at = told.began_at,
          .file_system = told.file_system};
    });
    if (start.continues) dump_database(opened.connection(), file);
    for (const char* name : kServerOwnFiles)
      start.files[name] = os::read_file(folder_.path / name, 2 * kMaxDirectoryBytes);
    return start;
  }

  void report_end(const BackupEnd& end) override { StaffClient(folder_.path).end_backup(end); }

 private:
  /// A server that does not answer can still be backed up from its folder.
  [[nodiscard]] BackupStart ask_server() const try {
    net::HttpClient server(folder_.local_endpoint(), folder_.key,
                           {.stall_limit = 10s, .direct = true});
    const net::Reply reply = server.send({.method = "POST",
                                          .target = route::kBackup,
                                          .body = encode(BackupQuery()),
                                          .max_reply_bytes = kMaxStaffMessageBytes});
    reply.require_success();
    return decode<BackupStart>(reply.body);
  } catch (const Error&) {
    return {};
  }

  ServerFolder folder_;
  StoredFiles files_;
};

class RemoteSource final : public BackupSource, public FileSource {
 public:
  explicit RemoteSource(const fs::path& server) : server_(server), status_(server_.status()) {}

  [[nodiscard]] std::string name() const override { return status_.name; }
  [[nodiscard]] Role role() const override { return status_.role; }
  [[nodiscard]] PublicKey root_key() const override {
    return DirectoryFile(os::real_disk(), StaffFolder::own_path()).network_key();
  }
  FileSource& files() override { return *this; }

  BackupStart dump(const BackupQuery& query, const fs::path& file) override {
    BackupStart start = server_.start_backup(query);
    os::real_disk().remove(file);
    if (start.continues)
      server_.stream(route::kBackupDatabase, *os::real_disk().open(file, os::Readers::owner));
    return start;
  }

  void report_end(const BackupEnd& end) override { server_.end_backup(end); }

  std::vector<Hash> list(int part) override { return server_.files(part).files; }
  bool copy(const Hash& hash, os::AppendFile& to) override {
    try {
      server_.stream(fmt::format(route::kBlob, hash), to);
      return true;
    } catch (const HttpError& failure) {
      if (failure.status != Status::not_found) throw;
      return false;
    }
  }

 private:
  StaffClient server_;
  ServerStatus status_;
};

}  // namespace

bool StoredFiles::copy(const Hash& hash, os::AppendFile& to) {
  const auto file = blobs_->find(hash);
  if (!file) return false;
  file->for_each_piece([&](std::string_view piece) { to.append(piece); });
  return true;
}

std::unique_ptr<BackupSource> BackupSource::of(const fs::path& server) {
  if (StaffConnection::is_folder(server)) return std::make_unique<LocalSource>(server);
  return std::make_unique<RemoteSource>(server);
}

}  // namespace foldpost
