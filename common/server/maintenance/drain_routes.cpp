#include <fmt/ranges.h>

#include "common/server/intake/result_queue.hpp"
#include "common/server/maintenance/routes.hpp"

namespace foldpost {
namespace {

/// A host that has just had a ticket or a file is about to ask for the next.
constexpr Duration kQuietFor = 3s;

}  // namespace

std::vector<std::string> DrainRoutes::drain_cautions() const {
  std::vector<std::string> cautions;
  if (const auto stranded = drain.origins_with_no_other_taker(); !stranded.empty()) {
    cautions.push_back(
        fmt::format("no other server can take results for {}, so they will wait on their hosts and "
                    "earn less bonus",
                    fmt::join(stranded, ", ")));
  }
  const auto issues_work = [&](const ServerEntry& peer) {
    return peer.role == Role::work && peers.status(peer).healthy();
  };
  if (self.role == Role::work && std::ranges::none_of(self.active_peers(), issues_work)) {
    cautions.emplace_back(
        "no other work server is issuing, so hosts will idle once their units end");
  }
  for (const ServerEntry& peer : self.active_peers()) {
    if (!peers.contact(peer.name).reachable)
      cautions.push_back(peer.name + " is out of reach, and may lack its latest records");
  }
  return cautions;
}

std::vector<std::string> DrainRoutes::what_a_stop_must_wait_for(Transaction& tx,
                                                                Instant drained_at) const {
  std::vector<std::string> waits;
  const Admission::Traffic traffic = admission.traffic();
  if (traffic.uploads > 0) waits.push_back(count_of(traffic.uploads, "upload") + " to end");
  if (traffic.downloads > 0) waits.push_back(count_of(traffic.downloads, "download") + " to end");
  if (waits.empty() && clock.steady() - std::max(drained_at, traffic.last_ended_at) < kQuietFor) {
    waits.emplace_back("hosts to finish with it");
  }
  if (const std::int64_t held = result_queue::backlog(tx, *self.directory.current()).results;
      held > 0 && self.role == Role::collect) {
    waits.push_back(count_of(held, "held result") + " to be forwarded");
  }
  for (const ServerEntry& peer : self.active_peers()) {
    if (peers.contact(peer.name).reachable &&
        journal_table::has_any_after(tx, peers.contact(peer.name).position,
                                     self.key.public_key())) {
      waits.push_back(peer.name + " to take its latest records");
    }
  }
  return waits;
}

Task<Response> DrainRoutes::get_maintenance(Request& request) const {
  staff.require_unlimited(request);
  const auto drained_at = drain.since();
  MaintenanceStatus status{.server = self.name, .drained = drained_at.has_value()};
  if (drained_at) {
    status.waiting_for = co_await database.read(
        [&](Transaction& tx) { return what_a_stop_must_wait_for(tx, *drained_at); });
    status.ready = status.waiting_for.empty();
    status.cautions = drain_cautions();
  }
  co_return json_response(status);
}

Task<Response> DrainRoutes::post_maintenance(Request& request) const {
  const StaffMember member = staff.require_unlimited(request);
  const auto asked = decode<MaintenanceRequest>(co_await request.read_body(kMaxMessageBytes));
  if (const auto stranded = drain.origins_with_no_other_taker();
      asked.drain && !asked.force.value_or(false) && !stranded.empty()) {
    throw HttpError(Status::conflict,
                    "no other server can take results for {}: bring one up first "
                    "or, to let results wait on their hosts, give --force",
                    fmt::join(stranded, ", "));
  }
  co_await database.transact([&](Transaction& tx) {
    if (drain.since().has_value() == asked.drain) return;
    member.record(tx, asked.drain ? "drained the server" : "ended the server's drain");
    tx.after_commit([&] {
      drain.set_since(asked.drain ? std::optional(clock.steady()) : std::nullopt);
      journal.grew().raise();
    });
  });
  co_return co_await get_maintenance(request);
}

void DrainRoutes::add_to(Router& router) const {
  router.add("GET", route::kMaintenance, &DrainRoutes::get_maintenance, *this);
  router.add("POST", route::kMaintenance, &DrainRoutes::post_maintenance, *this);
}

}  // namespace foldpost
