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

std::vector<Warning> Health::find_warnings() const {
  std::vector<Warning> warnings;
  if (self.is_retired()) {
    warnings.emplace_back(Trouble::retired, "its key is retired, so it issues and accepts nothing");
  }
  if (const auto trouble = admission.disk_trouble()) {
    warnings.emplace_back(Trouble::no_room, *trouble + ", so it tells callers to retry later");
  }
  if (drain.since()) {
    warnings.emplace_back(
        Trouble::drained,
        fmt::format("{}: restart it, or run 'foldpost drain --cancel'", kDrainedReason));
  }
  if (lacks_collectors()) {
    warnings.emplace_back(
        Trouble::no_collector,
        "no collector is healthy, so results have nowhere to go if this server stops");
  }
  for (const ServerEntry& peer : self.active_peers()) {
    const Duration offset = peers.status(peer).clock_offset.value_or(Duration::zero());
    if (offset == Duration::zero()) continue;
    warnings.emplace_back(
        Trouble::clock, fmt::format("its clock is {} {} that of {}: set both by NTP",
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

std::vector<NetworkMember> Health::network_with(std::optional<Vitals> own) const {
  std::vector<NetworkMember> network{{.name = self.name,
                                      .role = self.role,
                                      .up = true,
                                      .clock_skew = Duration::zero(),
                                      .vitals = std::move(own),
                                      .heard_at = clock.now()}};
  for (const ServerEntry& peer : self.active_peers()) network.push_back(peers.as_member(peer));
  return network;
}

Vitals Health::read_vitals(Transaction& tx) const {
  const auto backlog = result_queue::backlog(tx, *self.directory.current());
  Vitals vitals{.version = std::string(foldpost_version()),
                .schema = std::ssize(migrations()),
                .directory_version = self.directory.current()->version,
                .backlog = backlog.results,
                .backlog_since = backlog.since,
                .free_bytes = disk.free_bytes(folder.uploads()),
                .drained = drain.since().has_value()};
  auto warnings = find_warnings();
  if (const auto [results, reason] = result_queue::unchecked(tx); reason) {
    warnings.emplace_back(Trouble::unchecked,
                          fmt::format("it cannot check {}, and keeps trying ({})",
                                      count_of(results, "result"), *reason));
  }
  if (const auto hash = missing_files::find_unhealed(tx)) {
    warnings.emplace_back(
        Trouble::damaged_file,
        fmt::format("no server that it reaches has a good copy of the file {}, and perhaps others",
                    *hash));
  }
  if (role != nullptr) role->add_warnings(tx, warnings);
  vitals.set_warnings(warnings);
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
  status.network = network_with(vitals);
  status.records_received = peers.received();
  status.lost = seals::count(tx).lost;
  for (const ServerEntry& peer : self.active_peers()) status.peers.push_back(peers.status(peer));
  if (const ServerEntry* own = directory->find(self.name)) {
    for (const ListedKey& listed : own->keys)
      status.lost += journal_table::count_losses(tx, listed.key);
  }
  return status;
}

}  // namespace foldpost
