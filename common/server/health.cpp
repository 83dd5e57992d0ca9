#include "common/server/health.hpp"

#include "common/program/command_line.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"

namespace foldpost {
namespace {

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
                                   .problem = node.gate.disk_trouble(),
                                   .followed_at = node.clock.now()}};
  for (const ServerEntry& peer : node.active_peers()) servers.push_back(node.peers.status(peer));
  return servers;
}

PeerHealth health_for_peer(Transaction& tx, Node& node, const std::string& peer) {
  return {.now = node.clock.now(),
          .caught_up = node.peers.is_followed_to_end(peer) && returned_tickets::count(tx) == 0,
          .trouble = node.gate.disk_trouble()};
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
  for (const ServerEntry& peer : node.active_peers())
    status.peers.push_back(node.peers.status(peer));
  if (const ServerEntry* self = directory->find(node.name())) {
    for (const ListedKey& listed : self->keys) {
      status.lost = status.lost.value_or(0) + Journal::count_losses(tx, listed.key);
    }
  }
  role.add_status(tx, status);
  return status;
}

}  // namespace foldpost
