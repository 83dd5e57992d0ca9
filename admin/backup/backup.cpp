#include "admin/backup/backup.hpp"

#include "admin/backup/database_tools.hpp"
#include "common/link/directory_file.hpp"
#include "common/os/clock.hpp"
#include "common/server/storage/blob_store.hpp"

namespace foldpost {
namespace {

constexpr auto kIndexFile = "foldpost-backup.json";
constexpr auto kLockFile = "backup.lock";
constexpr std::array kOwnFiles{kServerKeyFile, kServerCardFile, kDirectoryFileName,
                               kServerSettingsFile};

void copy_own_file(const fs::path& from, const fs::path& to) {
  os::real_disk().replace(to, os::read_file(from, 2 * kMaxDirectoryBytes), os::Readers::owner);
}

/// Copies the files that `to` lacks, by way of `draft`, and checks each one's hash. With `verify`,
/// it also reads those that `to` has, and replaces any that is damaged.
void copy_blobs(const BlobStore& from, BlobStore& to, const fs::path& draft, bool verify,
                BackupSummary& summary) {
  os::Disk& disk = os::real_disk();
  for (int part = 0; part < BlobStore::kParts; ++part) {
    for (const Hash& hash : from.list(part)) {
      if (verify ? to.find_damage({.sha256 = hash}).has_value() : !to.has(hash)) {
        std::optional<os::ReadableFile> source;
        try {
          source = from.open(hash);
        } catch (const Error&) {
          if (from.has(hash)) throw;
          continue;  // Its retention has just ended.
        }
        disk.remove(draft);
        const auto copy = disk.open(draft, os::Readers::anyone);
        source->for_each_piece([&](std::string_view piece) { copy->append(piece); });
        if (sha256_of_file(os::ReadableFile(draft)) != hash) {
          summary.damaged.push_back(hash.hex());
          continue;
        }
        to.commit(draft, hash);
        ++summary.files_copied;
        summary.bytes_copied += source->size();
      }
      ++summary.files;
    }
  }
  disk.remove(draft);
}

void remove_blobs_not_in(const BlobStore& kept, BlobStore& copies) {
  for (int part = 0; part < BlobStore::kParts; ++part) {
    for (const Hash& hash : copies.list(part)) {
      if (!kept.has(hash)) copies.remove(hash);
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

/// As far as the folder still says whose it is.
void require_same_server(const BackupIndex& index, const fs::path& server) {
  const bool other_name = fs::exists(server / kServerSettingsFile) &&
                          ServerFolder::settings_in(server).name != index.server;
  const bool other_network =
      fs::exists(server / kDirectoryFileName) &&
      DirectoryFile(os::real_disk(), server).current().signer() != index.root_key;
  if (other_name || other_network) {
    throw BadInput("the backup is of another server ({}) than {}: use a new folder", index.server,
                   server);
  }
}

/// Gives the journal's last entry. Throws unless the database continues the `earlier` backup.
std::optional<Cursor> journal_end(Transaction& tx, const std::optional<BackupIndex>& earlier) {
  if (earlier && earlier->journal &&
      earlier->journal->hash != tx.find<Hash>("SELECT chain FROM journal WHERE position = $1",
                                              earlier->journal->position)) {
    throw BadInput(
        "the backup of {} has records that the server's database lacks, so it is not written over: "
        "restore from it, or back up to a new folder",
        describe(earlier->made_at));
  }
  return tx
      .row<std::int64_t, Hash>("SELECT position, chain FROM journal ORDER BY position DESC LIMIT 1")
      .transform([](const auto& row) { return std::make_from_tuple<Cursor>(row); });
}

FileRef dump_into(const fs::path& backup, const DatabaseTools& tools) {
  const fs::path draft = backup / "database.new";
  tools.dump_to(draft);
  const os::ReadableFile file(draft);
  const Hash hash = sha256_of_file(file);
  FileRef dump{
      .name = fmt::format("database-{:.16}.dump", hash.hex()), .sha256 = hash, .size = file.size()};
  os::real_disk().commit(draft, backup / dump.name);
  return dump;
}

bool is_empty(Transaction& tx) {
  return tx.value<bool>("SELECT to_regclass('schema_versions') IS NULL");
}

}  // namespace

BackupSummary back_up(const fs::path& server, const fs::path& backup, bool verify) {
  os::Disk& disk = os::real_disk();
  const ServerFolder folder = ServerFolder::open(server);
  folder.require_restored();
  if (!fs::exists(folder.blobs()))
    throw BadInput("{} has not finished its first start, so it has nothing to back up", server);
  const auto backup_lock = take_backup_folder(backup);
  std::optional<BackupIndex> earlier;
  if (fs::exists(backup / kIndexFile))
    require_same_server(earlier.emplace(read_index(backup)), server);

  BackupIndex index{.server = folder.settings.name,
                    .root_key = DirectoryFile(disk, folder.path).current().signer(),
                    .made_at = os::real_clock().now()};
  {
    const auto server_lock = os::try_lock(folder.lock_file());
    DatabaseTools tools(folder, !server_lock);
    index.journal =
        tools.database().read_here([&](Transaction& tx) { return journal_end(tx, earlier); });
    index.dump = dump_into(backup, tools);
  }
  // Files after rows: every file that the dump names was stored before the dump began.
  BackupSummary summary{.server = index.server, .made_at = index.made_at};
  const BlobStore blobs(folder.blobs());
  BlobStore copies(disk, backup / "blobs");
  copy_blobs(blobs, copies, backup / "blob.new", verify, summary);
  disk.ensure_folder(backup / "server");
  for (const char* name : kOwnFiles) copy_own_file(folder.path / name, backup / "server" / name);
  disk.replace(backup / kIndexFile, encode(index) + '\n');

  for (const fs::path& file : fs::directory_iterator(backup)) {
    if (file.extension() == ".dump" && file.filename() != index.dump.name) disk.remove(file);
  }
  // A work server never drops a result, so a file that it lacks may be one to get back from here.
  if (folder.settings.role == Role::collect) remove_blobs_not_in(blobs, copies);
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
  for (const char* name : kOwnFiles) {
    // What the folder has is newer than the backup's: a replaced key, say.
    if (!fs::exists(server / name)) copy_own_file(backup / "server" / name, server / name);
  }

  const ServerFolder folder = ServerFolder::open(server);
  DatabaseTools tools(folder, false);
  const bool has_data = !tools.database().read_here(is_empty);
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
  BlobStore blobs(disk, folder.blobs());
  copy_blobs(BlobStore(backup / "blobs"), blobs, server / "blob.new", true, summary);
  if (!has_data) tools.load_from(dump, server / "database.sql");
  disk.remove(marker);
  disk.sync(server);
  return summary;
}

}  // namespace foldpost
