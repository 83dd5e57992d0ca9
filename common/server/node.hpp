#pragma once

#include "common/link/server_link.hpp"
#include "common/os/latest.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/depot/depot.hpp"
#include "common/server/disk_forecast.hpp"
#include "common/server/intake/registrar.hpp"
#include "common/server/journal/peers.hpp"
#include "common/server/processes/term.hpp"
#include "common/server/staff/staffer.hpp"
#include "common/server/stats/keeper.hpp"
#include "common/server/storage/private_postgres.hpp"
#include "common/server/web/role_pages.hpp"

namespace foldpost {

/// What both kinds of server are made of, opened and migrated, in the process that leads.
struct Node : Depot {
  /// A private database needs no `term`, as no other process can reach it.
  Node(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock,
       const std::stop_token& stop, const std::optional<Term>& term = std::nullopt);

  [[nodiscard]] std::string connection_string() const;
  Membership membership() { return {.key = folder.key, .directory = directory}; }

  /// Whether it is a key of staff that no group limits.
  [[nodiscard]] bool is_staff(const PublicKey& key) const;
  /// Answers 403 unless the caller's is.
  Staffer require_staff(const net::Request& request) const;  // NOLINT(modernize-use-nodiscard)
  /// The same, but the key may be limited to a group, which the caller must then heed.
  [[nodiscard]] Staffer require_any_staff(const net::Request& request) const;
  /// The other servers that are not retired.
  [[nodiscard]] std::vector<ServerEntry> active_peers() const;
  /// False while peers may yet show that our database is older than they know it: for a moment
  /// after a start, and for as long as one is giving us our records back.
  [[nodiscard]] bool knows_its_past();

  std::unique_ptr<PrivatePostgres> postgres;
  Database database;
  Journal journal;
  Peers peers;
  Registrar registrar;
  Intake intake;
  stats::Keeper stats_keeper;
  /// When it was ready to serve.
  Instant opened_at;
  /// Set from a drain until it is cancelled or the server stops.
  os::Latest<std::optional<Instant>> drained_at;
  os::Latest<DiskForecast> disk_forecast;
  /// At most a second old.
  os::Latest<std::optional<Vitals>> vitals;
};

/// What makes a node a work server or a collector.
class ServerRole {
 public:
  virtual ~ServerRole() = default;

  virtual void add_routes(net::Router& /*router*/) {}
  /// For the public listener.
  virtual web::RolePages pages() { return {}; }
  virtual void add_status(Transaction& tx, ServerStatus& status) = 0;
  /// Leaves in `status` only what a key that is limited to a group may work on.
  virtual void limit_status(Transaction& /*tx*/, const Staffer& /*staffer*/,
                            ServerStatus& /*status*/) {}
  virtual void audit(Transaction& /*tx*/, AuditReport& /*report*/) {}
  /// Called every few seconds, on a thread that may block.
  virtual void tidy(const std::stop_token& /*stop*/) {}
};

}  // namespace foldpost
