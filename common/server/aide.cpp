#include "common/server/aide.hpp"

#include <spdlog/spdlog.h>

#include "common/server/depot/file_routes.hpp"
#include "common/server/listeners.hpp"
#include "common/server/metrics.hpp"
#include "common/server/processes/referral.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookForLeaderEvery = 100ms;
constexpr Duration kCompareDirectoriesEvery = 1s;
constexpr Duration kSweepOwnUploadsEvery = 10min;

net::Router aide_routes(Depot& depot, Intake& intake, Relay& relay) {
  net::Router router;
  add_file_routes(router, depot, intake);
  router.otherwise(std::bind_front(&Relay::pass_on, &relay));
  router.start_with(std::bind_front(&Gate::limit_caller, &depot.gate));
  router.finish_with([&depot](net::Response& response) {
    response.headers.try_emplace(kDirectoryVersionHeader,
                                 std::to_string(depot.directory.current()->version));
  });
  return router;
}

Task<net::Response> turn_reader_away(net::Request& /*request*/) {
  co_return net::Response{
      .status = net::Status::unavailable,
      .content_type = "text/plain; charset=utf-8",
      .body = "The stats are served by the process that leads this server, and this is another.\n"};
}

/// Either process may have been given a newer one.
void compare_directories(Depot& depot, Relay& relay) {
  const net::Reply reply =
      relay.send_here({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
  reply.require_success();
  const auto ours = depot.directory.current();
  if (reply.directory_version > ours->version) depot.directory.take(decode<Envelope>(reply.body));
  if (reply.directory_version < ours->version) {
    relay.send_here(
        {.method = "PUT", .target = route::kDirectory, .body = encode(ours.envelope())});
  }
}

void do_chores(const std::stop_token& stop, Depot& depot, Relay& relay) {
  for (Instant next_sweep; !stop.stop_requested(); os::pause_for(kCompareDirectoriesEvery, stop)) {
    try {
      if (depot.clock.steady() >= next_sweep) {
        next_sweep = depot.clock.steady() + kSweepOwnUploadsEvery;
        depot.uploads.remove_abandoned();
      }
      compare_directories(depot, relay);
    } catch (const net::HttpError& failure) {
      spdlog::debug("{}", failure.what());  // The relay has logged it once.
    } catch (const std::exception& failure) {
      spdlog::error("{}", failure.what());
    }
  }
}

}  // namespace

void serve_as_aide(const ServerFolder& folder, os::Disk& disk, const Election& election,
                   const std::stop_token& stop) {
  Depot depot(folder, disk, os::real_clock());
  Relay relay(depot);
  LeadersDesk desk(relay);
  Intake intake(depot.intake_parts(desk));
  const net::Router routes = aide_routes(depot, intake, relay);
  net::Router web;
  web.otherwise(turn_reader_away);
  const net::Router metrics = aide_metrics_routes(depot);
  net::HttpServer http(folder.settings.stall_limit, depot.disk_workers);
  listen_as_set(http, folder, {.protocol = routes, .web = web, .metrics = metrics});

  relay.follow(election.leader());
  const std::jthread store_watcher(std::bind_front(&Depot::watch_store, &depot));
  const std::jthread chores(do_chores, std::ref(depot), std::ref(relay));
  http.start();
  spdlog::info("{} is serving {} on {}, as an aide", depot.name(), folder.settings.url,
               folder.settings.listen.text());
  for (; !stop.stop_requested(); os::pause_for(kLookForLeaderEvery, stop))
    relay.follow(election.leader());
  http.stop();
  relay.stop();
  depot.blobs.hang_up();
  depot.disk_workers.join();
}

}  // namespace foldpost
