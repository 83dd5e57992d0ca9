#include "common/server/monitoring/health.hpp"

#include "common/program/command_line.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/missing_files.hpp"
#include "schema/migrations.hpp"

namespace foldpost {

std::optional<std::string> Health::why_not_taking_results() const {
  return drain.since() ? kDrainedReason : admission.disk_trouble();
}

bool Health::lacks_collectors() const {
  return count_healthy_collectors() == 0 &&
         std::ranges::all_of(self.active_peers(), [&](const ServerEntry& peer) {
           return peer.role != Role::collect || peers.contact(peer.name).accounted_for;
         });
}

std::optional<std::int64_t> Health::count_healthy_collectors() const {
  const auto directory = self.directory.current();
  const ServerEntry* own = directory->find(self.name);
  if (own == nullptr || own->role != Role::work) return std::nullopt;
  return std::ranges::count_if(self.active_peers(), [&](const ServerEntry& peer) {
    return own->is_collected_by(peer.name) && peers.status(peer).healthy();
  });
}

std::vector<std::string> Health::find_warnings() const {
  std::vector<std::string> warnings;
  if (self.is_retired()) {
    warnings.emplace_back("its key is retired, so it issues and accepts nothing");
  }
  if (const auto trouble = admission.disk_trouble()) {
    warnings.push_back(*trouble + ", so it tells callers to retry later");
  }
  if (drain.since()) {
    warnings.push_back(
        fmt::format("{}: restart it, or run 'foldpost drain --cancel'", kDrainedReason));
  }
  if (lacks_collectors()) {
    warnings.emplace_back(
        "no collector is healthy, so results have nowhere to go if this server stops");
  }
  for (const ServerEntry& peer : self.active_peers()) {
    const Duration offset = peers.status(peer).clock_offset.value_or(Duration::zero());
    if (offset == Duration::zero()) continue;
    warnings.push_back(fmt::format("its clock is {} {} that of {}: set both by NTP",
                                   describe(std::chrono::round<std::chrono::minutes>(abs(offset))),
                                   offset > Duration::zero() ? "behind" : "ahead of", peer.name));
  }
  return warnings;
}

std::vector<PeerStatus> Health::status_of_servers() const {
  std::vector<PeerStatus> servers{{.name = self.name,
                                   .role = self.role,
                                   .reachable = true,
                                   .problem = why_not_taking_results(),
                                   .followed_at = clock.now()}};
  for (const ServerEntry& peer : self.active_peers()) servers.push_back(peers.status(peer));
  return servers;
}

Vitals Health::read_vitals(Transaction& tx) const {
  const auto backlog = result_queue::backlog(tx, *self.directory.current());
  Vitals vitals{.version = std::string(foldpost_version()),
                .schema = std::ssize(migrations()),
                .directory_version = self.directory.current()->version,
                .backlog = backlog.results,
                .backlog_since = backlog.since,
                .free_bytes = disk.free_bytes(folder.uploads()),
                .drained = drain.since().has_value(),
                .warnings = find_warnings()};
  if (const auto [results, reason] = result_queue::unchecked(tx); reason) {
    vitals.warnings.push_back(fmt::format("it cannot check {}, and keeps trying ({})",
                                          count_of(results, "result"), *reason));
  }
  if (const auto hash = missing_files::find_unhealed(tx)) {
    vitals.warnings.push_back(fmt::format(
        "no server that it reaches has a good copy of the file {}, and perhaps others", *hash));
  }
  if (role != nullptr) role->add_warnings(tx, vitals.warnings);
  vitals.days_until_full = disk_forecast.get().days_until_full(
      vitals.free_bytes - folder.settings.limits.keep_free_bytes);
  for (const ServerEntry& peer : self.active_peers())
    vitals.lag = std::max(vitals.lag, peers.lag_behind(peer.name));
  return vitals;
}

PeerHealth Health::health_for_peer(Transaction& tx, const std::string& peer) const {
  return {.now = clock.now(),
          .caught_up = peers.contact(peer).followed_to_end && returned_tickets::count(tx) == 0,
          .trouble = why_not_taking_results(),
          .vitals = latest_vitals.get().or_else([&] { return std::optional(read_vitals(tx)); })};
}

ServerStatus Health::read_status(Transaction& tx) const {
  const auto directory = self.directory.current();
  const Vitals vitals = read_vitals(tx);
  ServerStatus status{.name = self.name,
                      .role = self.role,
                      .version = std::string(foldpost_version()),
                      .directory_version = directory->version,
                      .records = journal_table::size(tx),
                      .healthy_collectors = count_healthy_collectors(),
                      .recovering = returned_tickets::count(tx),
                      .missing_files = missing_files::count(tx),
                      .free_bytes = disk.free_bytes(folder.uploads()),
                      .turned_away = admission.turned_away(),
                      .warnings = vitals.warnings};
  if (returned_tickets::any_untried(tx) || !missing_files::due(tx, Time()).empty())
    status.is_fetching = true;
  status.network.push_back({.name = status.name,
                            .role = status.role,
                            .up = true,
                            .clock_skew = Duration::zero(),
                            .vitals = vitals,
                            .heard_at = clock.now()});
  for (const ServerEntry& peer : self.active_peers()) {
    status.peers.push_back(peers.status(peer));
    status.network.push_back(peers.as_member(peer));
  }
  if (const ServerEntry* own = directory->find(self.name)) {
    for (const ListedKey& listed : own->keys)
      status.lost += journal_table::count_losses(tx, listed.key);
  }
  return status;
}

}  // namespace foldpost
