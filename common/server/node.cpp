#include "common/server/node.hpp"

#include <fmt/ranges.h>

#include "common/server/drain.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/storage/migrate.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kDiskThreads = 8;
/// How long after a start a silent peer is waited for.
constexpr Duration kTimeToHearPeers = 10s;
constexpr std::int64_t kFirstSchemaWithFileOwners = 3;
constexpr std::int64_t kFirstSchemaWithTeams = 6;

os::Descriptor take_folder(const ServerFolder& folder) {
  if (!fs::exists(folder.path / kDirectoryFileName)) {
    throw Error(
        "{} is in no network yet: run 'foldpost network add' with its folder or, if it was added "
        "by its card, copy the network's {} into {}",
        folder.settings.name, kDirectoryFileName, folder.path);
  }
  folder.require_restored();
  return ServerFolder::lock(folder.path);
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

std::unique_ptr<PrivatePostgres> start_postgres(const ServerFolder& folder,
                                                const Directory& directory, os::Disk& disk,
                                                const std::stop_token& stop) {
  require_listed(folder, directory);
  const auto& given = folder.settings.database;
  if (!given) return std::make_unique<PrivatePostgres>(disk, folder.postgres(), stop);
  wait_while_starting(*given, stop);
  return nullptr;
}

}  // namespace

Node::Node(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock,
           const std::stop_token& stop)
    : folder(std::move(server_folder)),
      disk(its_disk),
      clock(its_clock),
      lock(take_folder(folder)),
      directory(disk, folder.path),
      gate({.limits = folder.settings.limits,
            .stall_limit = folder.settings.stall_limit,
            .own_key = folder.key.public_key(),
            .directory = directory,
            .clock = clock,
            .disk = disk,
            .folder = folder.uploads()}),
      postgres(start_postgres(folder, *directory.current(), disk, stop)),
      database(connection_string()),
      blobs(disk, folder.blobs()),
      uploads(disk, folder.uploads()),
      disk_workers(kDiskThreads),
      peers(clock),
      intake({.server = name(),
              .key = folder.key,
              .directory = directory,
              .peers = peers,
              .gate = gate,
              .database = database,
              .journal = journal,
              .blobs = blobs,
              .uploads = uploads,
              .disk_workers = disk_workers,
              .send_elsewhere =
                  [this](const Parcel& parcel) { return send_elsewhere(*this, parcel); }}),
      stats_keeper(database, clock, folder.settings.web.has_value()) {
  // The settings may have a new URL.
  if (const std::string card = encode(folder.card()) + '\n';
      !fs::exists(folder.card_file()) || os::read_file(folder.card_file(), kMiB) != card) {
    disk.replace(folder.card_file(), card);
  }
  disk.remove(folder.scratch());
  disk.create_folder(folder.scratch());
  try {
    database.transact_here([&](Transaction& tx) {
      const std::int64_t found = prepare_database(tx, name(), directory.current().signer());
      if (found < kFirstSchemaWithFileOwners) result_queue::claim_all_files(tx);
      // An earlier release kept what newer peers sent it, but could not read it.
      if (found < kFirstSchemaWithTeams) {
        for (const Envelope& record : Journal::about_no_ticket(tx)) registers::take(tx, record);
      }
    });
  } catch (const DatabaseError& failure) {
    if (postgres) throw;
    throw Error("{}: check that it is running, and the setting 'database' in server.toml",
                failure.what());
  }
  opened_at = clock.steady();
}

std::vector<ServerEntry> Node::active_peers() const {
  std::vector<ServerEntry> others = directory.current()->servers;
  std::erase_if(others, [&](const auto& each) { return each.name == name() || each.retired(); });
  return others;
}

bool Node::knows_its_past() {
  const bool waited_enough = clock.steady() - opened_at > kTimeToHearPeers;
  const auto listed = directory.current();
  return std::ranges::all_of(listed->servers, [&](const ServerEntry& server) {
    return server.name == name() || server.retired() || peers.is_accounted_for(server.name) ||
           (waited_enough && !peers.is_returning(server.name));
  });
}

std::string Node::connection_string() const {
  return postgres ? postgres->connection_string() : folder.settings.database.value_or("");
}

bool Node::is_staff(const PublicKey& key) const {
  const auto listed = directory.current();
  const StaffEntry* person = listed->find_staff(key);
  return key == folder.key.public_key() ||
         (person != nullptr && person->connects_with(key) && !person->group);
}

Staffer Node::require_staff(const net::Request& request) const {
  Staffer staffer = require_any_staff(request);
  if (staffer.group) {
    staffer.refuse(fmt::format("{} /{} concerns the whole server", request.method,
                               fmt::join(request.path, "/")));
  }
  return staffer;
}

Staffer Node::require_any_staff(const net::Request& request) const {
  return Staffer::identify(request.caller(), folder.key.public_key(), directory, clock.now());
}

}  // namespace foldpost
