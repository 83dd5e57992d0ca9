#include "common/server/drain.hpp"

#include <fmt/ranges.h>
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

/// A host that has just had a ticket or a file is about to ask for the next.
constexpr Duration kQuietFor = 3s;
constexpr Duration kForwardWaitWhileDrained = 2s;

bool is_healthy(Node& node, const Directory& directory, const std::string& name) {
  const ServerEntry* server = directory.find(name);
  return name != node.name() && server != nullptr && !server->retired() &&
         node.peers.status(*server).healthy();
}

bool has_stand_in(Node& node, const std::string& origin) {
  const auto directory = node.directory.current();
  const auto takes_results = [&](const std::string& name) {
    return is_healthy(node, *directory, name);
  };
  const ServerEntry* entry = directory->find(origin);
  return takes_results(origin) ||
         (entry != nullptr && std::ranges::any_of(entry->collectors, takes_results));
}

/// The work servers whose results would have nowhere to go without this server.
std::vector<std::string> origins_left_bare(Node& node) {
  std::vector<std::string> origins;
  const auto directory = node.directory.current();
  for (const ServerEntry& server : directory->servers) {
    const bool is_served = server.name == node.name() || server.is_collected_by(node.name());
    if (server.role == Role::work && !server.retired() && is_served &&
        !has_stand_in(node, server.name)) {
      origins.push_back(server.name);
    }
  }
  return origins;
}

std::vector<std::string> drain_cautions(Node& node) {
  std::vector<std::string> cautions;
  if (const auto bare = origins_left_bare(node); !bare.empty()) {
    cautions.push_back(
        fmt::format("no other server can take results for {}, so they will wait on their hosts and "
                    "earn less bonus",
                    fmt::join(bare, ", ")));
  }
  const auto issues_work = [&](const ServerEntry& peer) {
    return peer.role == Role::work && node.peers.status(peer).healthy();
  };
  if (node.folder.settings.role == Role::work &&
      std::ranges::none_of(node.active_peers(), issues_work)) {
    cautions.emplace_back(
        "no other work server is issuing, so hosts will idle once their units end");
  }
  for (const ServerEntry& peer : node.active_peers()) {
    if (!node.peers.is_reachable(peer.name))
      cautions.push_back(peer.name + " is out of reach, and may lack its latest records");
  }
  return cautions;
}

std::vector<std::string> unfinished_business(Transaction& tx, Node& node, Instant drained_at) {
  std::vector<std::string> waits;
  const Gate::Traffic traffic = node.gate.traffic();
  if (traffic.uploads > 0) waits.push_back(count_of(traffic.uploads, "upload") + " to end");
  if (traffic.downloads > 0) waits.push_back(count_of(traffic.downloads, "download") + " to end");
  if (waits.empty() &&
      node.clock.steady() - std::max(drained_at, traffic.last_ended_at) < kQuietFor) {
    waits.emplace_back("hosts to finish with it");
  }
  if (const std::int64_t held = result_queue::backlog(tx, *node.directory.current()).results;
      held > 0 && node.folder.settings.role == Role::collect) {
    waits.push_back(count_of(held, "held result") + " to be forwarded");
  }
  for (const ServerEntry& peer : node.active_peers()) {
    if (node.peers.is_reachable(peer.name) &&
        Journal::has_any_after(tx, node.peers.position_of(peer.name),
                               node.folder.key.public_key())) {
      waits.push_back(peer.name + " to take its latest records");
    }
  }
  return waits;
}

Task<net::Response> get_maintenance(Node& node, net::Request& request) {
  node.require_staff(request);
  const auto drained_at = node.drained_at.get();
  MaintenanceStatus status{.server = node.name(), .drained = drained_at.has_value()};
  if (drained_at) {
    status.waiting_for = co_await node.database.read(
        [&](Transaction& tx) { return unfinished_business(tx, node, *drained_at); });
    status.ready = status.waiting_for.empty();
    status.cautions = drain_cautions(node);
  }
  co_return net::json_response(status);
}

Task<net::Response> post_maintenance(Node& node, net::Request& request) {
  const Staffer staffer = node.require_staff(request);
  const auto asked = decode<MaintenanceRequest>(co_await request.read_body(kMaxMessageBytes));
  if (const auto bare = origins_left_bare(node);
      asked.drain && !asked.force.value_or(false) && !bare.empty()) {
    throw net::HttpError(net::Status::conflict,
                         fmt::format("no other server can take results for {}: bring one up first "
                                     "or, to let results wait on their hosts, give --force",
                                     fmt::join(bare, ", ")));
  }
  co_await node.database.transact([&](Transaction& tx) {
    if (node.drained_at.get().has_value() == asked.drain) return;
    staffer.record(tx, asked.drain ? "drained the server" : "ended the server's drain");
    tx.after_commit([&] {
      node.drained_at.set(asked.drain ? std::optional(node.clock.steady()) : std::nullopt);
      node.journal.grew().raise();
    });
  });
  co_return co_await get_maintenance(node, request);
}

}  // namespace

std::optional<RetryAfter> send_elsewhere(Node& node, const Parcel& parcel) {
  if (!node.drained_at.get()) return std::nullopt;
  if (parcel.receipt)
    return RetryAfter{.reason = kDrainedReason, .after = kForwardWaitWhileDrained};
  if (!has_stand_in(node, parcel.ticket->origin)) return std::nullopt;
  // The host may still download from us.
  return RetryAfter{.reason = kDrainedReason, .only_this_result = true};
}

void add_drain_routes(net::Router& router, Node& node) {
  router.add("GET", route::kMaintenance, std::bind_front(get_maintenance, std::ref(node)));
  router.add("POST", route::kMaintenance, std::bind_front(post_maintenance, std::ref(node)));
}

}  // namespace foldpost
