#include "admin/backup/backup.hpp"

#include "admin/backup/folder_database.hpp"
#include "admin/backup/sources.hpp"
#include "common/link/directory_file.hpp"
#include "common/os/clock.hpp"
#include "common/os/file_system.hpp"
#include "common/server/database/migrate.hpp"
#include "common/server/database/postgres_tools.hpp"
#include "common/server/store/folder_store.hpp"
#include "common/server/store/open_store.hpp"

namespace foldpost {
namespace {

constexpr auto kIndexFile = "foldpost-backup.json";
constexpr auto kLockFile = "backup.lock";

/// Copies the files that `to` lacks, by way of `draft`, and checks each one's hash. With `verify`,
/// it also reads those that `to` has, and replaces any that is damaged.
void copy_blobs(FileSource& from, BlobStore& to, const fs::path& draft, bool verify,
                BackupSummary& summary) {
  os::Disk& disk = os::real_disk();
  for (int part = 0; part < BlobStore::kParts; ++part) {
    for (const Hash& hash : from.list(part)) {
      if (verify ? to.find_damage({.sha256 = hash}).has_value() : !to.has(hash)) {
        disk.remove(draft);
        if (!from.copy(hash, *disk.open(draft, os::Readers::anyone))) continue;
        if (sha256_of_file(os::ReadableFile(draft)) != hash) {
          summary.damaged.push_back(hash.hex());
          continue;
        }
        ++summary.files_copied;
        summary.bytes_copied += os::size_or_zero(draft);
        to.commit(draft, hash);
      }
      ++summary.files;
    }
  }
  disk.remove(draft);
}

void remove_blobs_not_in(FileSource& server, BlobStore& copies) {
  for (int part = 0; part < BlobStore::kParts; ++part) {
    const std::set kept(std::from_range, server.list(part));
    for (const Hash& hash : copies.list(part)) {
      if (!kept.contains(hash)) copies.remove({hash});
    }
  }
}

BackupIndex read_index(const fs::path& backup) {
  if (!fs::exists(backup / kIndexFile)) {
    throw BadInput(
        "{} is not a finished backup, as it has no {}: give the folder that 'foldpost "
        "backup' wrote",
        backup, kIndexFile);
  }
  auto index = os::read_json<BackupIndex>(backup / kIndexFile);
  if (index.format != BackupIndex().format) {
    throw BadInput("{} has backup format {}: use the release that made it", backup, index.format);
  }
  check_identifier("the dump's name", index.dump.name);
  return index;
}

os::Descriptor take_backup_folder(const fs::path& backup) {
  if (fs::exists(backup) && !fs::exists(backup / kLockFile) && !fs::is_empty(backup)) {
    throw BadInput("{} holds other files: give a new folder, or an earlier backup", backup);
  }
  os::real_disk().ensure_folder(backup);
  fs::permissions(backup, fs::perms::owner_all);
  auto lock = os::try_lock(backup / kLockFile);
  if (!lock) throw Error("another backup is writing to {}: let it finish", backup);
  return *std::move(lock);
}

[[noreturn]] void throw_other_server(const BackupIndex& index, const fs::path& server) {
  throw BadInput("the backup is of another server ({}) than {}: use a new folder", index.server,
                 server);
}

/// As far as the folder still says whose it is.
void require_same_server(const BackupIndex& index, const fs::path& server) {
  const bool other_name = fs::exists(server / kServerSettingsFile) &&
                          ServerFolder::settings_in(server).name != index.server;
  const bool other_network = fs::exists(server / kDirectoryFileName) &&
                             DirectoryFile(os::real_disk(), server).network_key() != index.root_key;
  if (other_name || other_network) throw_other_server(index, server);
}

FileRef keep_dump(const fs::path& draft, const fs::path& backup) {
  const os::ReadableFile file(draft);
  const Hash hash = sha256_of_file(file);
  FileRef dump{
      .name = fmt::format("database-{:.16}.dump", hash.hex()), .sha256 = hash, .size = file.size()};
  os::real_disk().commit(draft, backup / dump.name);
  return dump;
}

/// What the folder has is newer than the backup's: a replaced key, say.
void restore_own_files(const fs::path& backup, const fs::path& server) {
  for (const std::string_view name : kServerOwnFiles) {
    const fs::path saved = backup / "server" / name;
    if (fs::exists(server / name) || (name == kServerKeyFile && !fs::exists(saved))) continue;
    os::real_disk().replace(server / name, os::read_file(saved, 2 * kMaxDirectoryBytes),
                            os::Readers::owner);
  }
  // A backup from another machine has none.
  if (!fs::exists(server / kServerKeyFile)) ServerFolder::replace_key(os::real_disk(), server);
}

}  // namespace

BackupSummary back_up(const fs::path& server, const fs::path& backup, bool verify) {
  os::Disk& disk = os::real_disk();
  const auto source = BackupSource::of(server);
  const auto backup_lock = take_backup_folder(backup);
  BackupIndex index{
      .server = source->name(), .root_key = source->root_key(), .made_at = os::real_clock().now()};
  const BackupIndex earlier = fs::exists(backup / kIndexFile) ? read_index(backup) : index;
  if (earlier.server != index.server || earlier.root_key != index.root_key)
    throw_other_server(earlier, server);

  const BackupStart start = source->dump({.earlier = earlier.journal}, backup / "database.new");
  if (!start.continues) {
    throw BadInput(
        "the backup of {} has records that the server's database lacks, so it is not written over: "
        "restore from it, or back up to a new folder",
        describe(earlier.made_at));
  }
  index.journal = start.journal;
  index.dump = keep_dump(backup / "database.new", backup);
  // Files after rows: every file that the dump names was stored before the dump began.
  BackupSummary summary{.server = index.server, .made_at = index.made_at};
  FolderStore copies(disk, backup / "blobs");
  copy_blobs(source->files(), copies, backup / "blob.new", verify, summary);
  disk.ensure_folder(backup / "server");
  for (const char* name : kServerOwnFiles) {
    if (start.files.contains(name))
      disk.replace(backup / "server" / name, start.files.at(name), os::Readers::owner);
  }
  // A key from an earlier backup may since have been replaced.
  if (const fs::path key = backup / "server" / kServerKeyFile;
      fs::exists(key) &&
      PrivateKey::load(key).public_key() !=
          os::read_json<ServerCard>(backup / "server" / kServerCardFile).key &&
      !start.files.contains(kServerKeyFile)) {
    disk.remove(key);
  }
  disk.replace(backup / kIndexFile, encode(index) + '\n');

  for (const fs::path& file : fs::directory_iterator(backup)) {
    if (file.extension() == ".dump" && file.filename() != index.dump.name) disk.remove(file);
  }
  // A work server never drops a result, so a file that it lacks may be one to get back from here.
  if (source->role() == Role::collect) remove_blobs_not_in(source->files(), copies);
  if (source->role() == Role::work && start.began_at && summary.damaged.empty() &&
      start.file_system != os::file_system_of(backup)) {
    source->report_end({.began_at = *start.began_at});
    summary.replaces_second_copies = true;
  }
  return summary;
}

BackupSummary restore(const fs::path& backup, const fs::path& server) {
  os::Disk& disk = os::real_disk();
  const BackupIndex index = read_index(backup);
  const fs::path dump = fs::absolute(backup / index.dump.name);
  if (sha256_of_file(os::ReadableFile(dump)) != index.dump.sha256) {
    throw BadInput("{} does not match its hash: restore from another backup", dump);
  }
  require_same_server(index, server);
  disk.ensure_folder(server);
  const auto lock = ServerFolder::lock(server);
  // It names the dump once the database is known to be empty, and loading is all or nothing.
  const fs::path marker = server / kRestoringFile;
  const bool resumed = fs::exists(marker) && os::read_file(marker, kKiB) == index.dump.name;
  if (!resumed) disk.replace(marker, "");
  restore_own_files(backup, server);

  const ServerFolder folder = ServerFolder::open(server);
  FolderDatabase opened(folder, false);
  const bool has_data = !opened.database().read_blocking(is_empty_database);
  if (has_data && !resumed) {
    disk.remove(marker);
    throw BadInput(
        "{} has a database with data in it, which a restore never writes over: {}", server,
        folder.settings.database
            ? fmt::format("set 'database' to an empty one in {}", server / kServerSettingsFile)
            : fmt::format("move {} away, or restore to a new folder", folder.postgres()));
  }
  disk.replace(marker, index.dump.name);
  BackupSummary summary{.server = index.server, .made_at = index.made_at};
  StoredFiles saved(std::make_unique<FolderStore>(backup / "blobs"));
  const auto store = open_store(folder, disk);
  store->occupy();
  copy_blobs(saved, *store, server / "blob.new", true, summary);
  if (!has_data) load_database(opened.connection(), dump, server / "database.sql");
  disk.remove(marker);
  disk.sync(server);
  summary.has_new_key =
      DirectoryFile(disk, server).current()->find_active(folder.key.public_key()) == nullptr;
  return summary;
}

}  // namespace foldpost
