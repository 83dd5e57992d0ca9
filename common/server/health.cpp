#include "common/server/health.hpp"

#include "common/program/command_line.hpp"
#include "common/server/drain.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "schema/migrations.hpp"

namespace foldpost {
namespace {

std::optional<std::string> why_not_taking_results(const Node& node) {
  return node.drained_at.get() ? kDrainedReason : node.gate.disk_trouble();
}

bool lacks_collectors(Node& node) {
  return count_healthy_collectors(node) == 0 &&
         std::ranges::all_of(node.active_peers(), [&](const ServerEntry& peer) {
           return peer.role != Role::collect || node.peers.is_accounted_for(peer.name);
         });
}

}  // namespace

std::optional<std::int64_t> count_healthy_collectors(Node& node) {
  const auto directory = node.directory.current();
  const ServerEntry* self = directory->find(node.name());
  if (self == nullptr || self->role != Role::work) return std::nullopt;
  return std::ranges::count_if(node.active_peers(), [&](const ServerEntry& peer) {
    return self->is_collected_by(peer.name) && node.peers.status(peer).healthy();
  });
}

std::vector<std::string> find_warnings(Node& node) {
  std::vector<std::string> warnings;
  if (node.directory.current()->find_active(node.folder.key.public_key()) == nullptr) {
    warnings.emplace_back("its key is retired, so it issues and accepts nothing");
  }
  if (const auto trouble = node.gate.disk_trouble()) {
    warnings.push_back(*trouble + ", so it tells callers to retry later");
  }
  if (node.drained_at.get()) {
    warnings.push_back(
        fmt::format("{}: restart it, or run 'foldpost drain --cancel'", kDrainedReason));
  }
  if (lacks_collectors(node)) {
    warnings.emplace_back(
        "no collector is healthy, so results have nowhere to go if this server stops");
  }
  for (const ServerEntry& peer : node.active_peers()) {
    const Duration offset = node.peers.status(peer).clock_offset.value_or(Duration::zero());
    if (offset == Duration::zero()) continue;
    warnings.push_back(fmt::format("its clock is {} {} that of {}: set both by NTP",
                                   describe(std::chrono::round<std::chrono::minutes>(abs(offset))),
                                   offset > Duration::zero() ? "behind" : "ahead of", peer.name));
  }
  return warnings;
}

std::vector<PeerStatus> status_of_servers(Node& node) {
  std::vector<PeerStatus> servers{{.name = node.name(),
                                   .role = node.folder.settings.role,
                                   .reachable = true,
                                   .problem = why_not_taking_results(node),
                                   .followed_at = node.clock.now()}};
  for (const ServerEntry& peer : node.active_peers()) servers.push_back(node.peers.status(peer));
  return servers;
}

Vitals read_vitals(Transaction& tx, Node& node) {
  const auto backlog = result_queue::backlog(tx, *node.directory.current());
  Vitals vitals{.version = std::string(foldpost_version()),
                .schema = std::ssize(migrations()),
                .directory_version = node.directory.current()->version,
                .backlog = backlog.results,
                .backlog_since = backlog.since,
                .free_bytes = node.disk.free_bytes(node.folder.uploads()),
                .drained = node.drained_at.get().has_value(),
                .warnings = find_warnings(node)};
  vitals.days_until_full = node.disk_forecast.get().days_until_full(
      vitals.free_bytes - node.folder.settings.limits.keep_free_bytes);
  for (const ServerEntry& peer : node.active_peers())
    vitals.lag = std::max(vitals.lag, node.peers.lag_behind(peer.name));
  return vitals;
}

PeerHealth health_for_peer(Transaction& tx, Node& node, const std::string& peer) {
  return {
      .now = node.clock.now(),
      .caught_up = node.peers.is_followed_to_end(peer) && returned_tickets::count(tx) == 0,
      .trouble = why_not_taking_results(node),
      .vitals = node.vitals.get().or_else([&] { return std::optional(read_vitals(tx, node)); })};
}

void add_totals(Transaction& tx, ServerStatus& status) {
  status.accepted = result_queue::count_all(tx);
  if (status.held) status.forwarded = status.accepted - *status.held;
}

ServerStatus read_status(Transaction& tx, Node& node, ServerRole& role) {
  const auto directory = node.directory.current();
  ServerStatus status{.name = node.name(),
                      .role = node.folder.settings.role,
                      .version = std::string(foldpost_version()),
                      .directory_version = directory->version,
                      .records = Journal::size(tx),
                      .healthy_collectors = count_healthy_collectors(node),
                      .recovering = returned_tickets::count(tx),
                      .free_bytes = node.disk.free_bytes(node.folder.uploads()),
                      .turned_away = node.gate.turned_away(),
                      .warnings = find_warnings(node)};
  status.network.push_back({.name = status.name,
                            .role = status.role,
                            .up = true,
                            .clock_skew = Duration::zero(),
                            .vitals = read_vitals(tx, node),
                            .heard_at = node.clock.now()});
  for (const ServerEntry& peer : node.active_peers()) {
    status.peers.push_back(node.peers.status(peer));
    status.network.push_back(node.peers.as_member(peer));
  }
  if (const ServerEntry* self = directory->find(node.name())) {
    for (const ListedKey& listed : self->keys) {
      status.lost = status.lost.value_or(0) + Journal::count_losses(tx, listed.key);
    }
  }
  role.add_status(tx, status);
  return status;
}

}  // namespace foldpost
