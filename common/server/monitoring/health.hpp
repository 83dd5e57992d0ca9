#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/database/transaction.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/monitoring/disk_forecast.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/drain.hpp"

namespace foldpost {

/// How a server is doing: what status, the metrics and the log all report. Any thread may call it.
struct Health {
  const Identity& self;
  const ServerFolder& folder;
  os::Disk& disk;
  const os::Clock& clock;
  const Admission& admission;
  Peers& peers;
  const Drain& drain;
  /// Set before any thread calls this.
  ServerRole* role = nullptr;
  // keep_vitals() has these at most a second old.
  os::Latest<DiskForecast> disk_forecast;
  os::Latest<std::optional<Vitals>> latest_vitals;

  /// What staff should act on. It needs no database, and a warning's words hold while it lasts.
  [[nodiscard]] std::vector<Warning> find_warnings() const;
  /// Both have this server first, and need no database.
  [[nodiscard]] std::vector<PeerStatus> status_of_servers() const;
  [[nodiscard]] std::vector<NetworkMember> network() const {
    return network_with(latest_vitals.get());
  }
  Vitals read_vitals(Transaction& tx) const;
  PeerHealth health_for_peer(Transaction& tx, const std::string& peer) const;
  /// All but the role's part, and the totals, which take a pass over every result.
  ServerStatus read_status(Transaction& tx) const;

 private:
  [[nodiscard]] std::vector<NetworkMember> network_with(std::optional<Vitals> own) const;
  [[nodiscard]] std::optional<std::string> why_not_taking_results() const;
  /// Empty on a collector.
  [[nodiscard]] std::optional<std::int64_t> count_healthy_collectors() const;
  [[nodiscard]] bool lacks_collectors() const;
};

// A server's watch on itself. Each runs until a stop request.

/// Logs each warning as it begins, and when the last has ended.
void log_warnings(const std::stop_token& stop, const Health& health);
/// Keeps the vitals and the disk's forecast fresh, and tends the disk's reserve. News in them
/// raises `tell_peers`.
void keep_vitals(const std::stop_token& stop, Health& health, Database& database,
                 os::Event& tell_peers);

}  // namespace foldpost
