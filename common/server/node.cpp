#include "common/server/node.hpp"

#include <fmt/ranges.h>

#include "common/server/depot/store_change.hpp"
#include "common/server/drain.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/storage/migrate.hpp"

namespace foldpost {
namespace {

/// How long after a start a silent peer is waited for.
constexpr Duration kTimeToHearPeers = 10s;
constexpr std::int64_t kFirstSchemaWithFileOwners = 3;
constexpr std::int64_t kFirstSchemaWithTeams = 6;

std::unique_ptr<PrivatePostgres> start_postgres(const ServerFolder& folder, os::Disk& disk,
                                                const std::stop_token& stop) {
  if (folder.settings.database) return nullptr;
  return std::make_unique<PrivatePostgres>(disk, folder.postgres(), stop);
}

}  // namespace

Node::Node(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock,
           const std::stop_token& stop, const std::optional<Term>& term)
    : Depot(std::move(server_folder), its_disk, its_clock),
      postgres(start_postgres(folder, disk, stop)),
      database(connection_string()),
      peers(clock),
      registrar({.server = name(),
                 .key = folder.key,
                 .directory = directory,
                 .peers = peers,
                 .database = database,
                 .journal = journal,
                 .blobs = blobs,
                 .send_elsewhere =
                     [this](const Parcel& parcel) { return send_elsewhere(*this, parcel); }}),
      intake(intake_parts(registrar)),
      stats_keeper(database, clock, folder.settings.web.has_value()) {
  database.transact_here([&](Transaction& tx) {
    const std::int64_t found = prepare_database(tx, name(), directory.current().signer());
    if (found < kFirstSchemaWithFileOwners) result_queue::claim_all_files(tx);
    // An earlier release kept what newer peers sent it, but could not read it.
    if (found < kFirstSchemaWithTeams) {
      for (const Envelope& record : Journal::about_no_ticket(tx)) registers::take(tx, record);
    }
    if (term) term->begin(tx);
  });
  if (term) database.guard_writes(std::bind_front(&Term::require_current, *term));
  adopt_store(*this, database, stop);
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
           ((waited_enough || peers.has_nothing_to_return(server.name)) &&
            !peers.is_returning(server.name));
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
