#include "common/server/app/replica.hpp"

#include <spdlog/spdlog.h>

#include "common/server/app/server_process.hpp"
#include "common/server/monitoring/metrics.hpp"
#include "common/server/replicas/referral.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookForLeaderEvery = 100ms;
constexpr Duration kCompareDirectoriesEvery = 1s;
constexpr Duration kSweepOwnUploadsEvery = 10min;

Task<Response> turn_reader_away(Request& /*request*/) {
  co_return Response{
      .status = Status::unavailable,
      .content_type = "text/plain; charset=utf-8",
      .body = "The stats are served by the process that leads this server, and this is another.\n"};
}

/// Either process may have been given a newer one.
void compare_directories(DirectoryFile& directory, LeaderLink& leader) {
  const net::Reply reply =
      leader.send_blocking({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
  reply.require_success();
  const auto ours = directory.current();
  if (reply.directory_version > ours->version) directory.take(decode<Envelope>(reply.body));
  if (reply.directory_version < ours->version) {
    leader.send_blocking(
        {.method = "PUT", .target = route::kDirectory, .body = encode(ours.envelope())});
  }
}

void sweep_and_compare(const std::stop_token& stop, ServerProcess& process, LeaderLink& leader) {
  for (Instant next_sweep; !stop.stop_requested(); os::pause_for(kCompareDirectoriesEvery, stop)) {
    try {
      if (process.clock.steady() >= next_sweep) {
        next_sweep = process.clock.steady() + kSweepOwnUploadsEvery;
        process.uploads.remove_abandoned();
      }
      compare_directories(process.directory, leader);
    } catch (const HttpError& failure) {
      spdlog::debug("{}", failure.what());  // The link has logged it once.
    } catch (const std::exception& failure) {
      spdlog::error("{}", failure.what());
    }
  }
}

}  // namespace

void serve_as_replica(const ServerFolder& folder, os::Disk& disk, const Election& election,
                      const Assist& assist, const std::stop_token& stop) {
  ServerProcess process(folder, disk);
  LeaderLink leader({.key = folder.key,
                     .directory = process.directory,
                     .admission = process.admission,
                     .disk_workers = process.disk_workers,
                     .scratch = folder.scratch()});
  RemoteJudge judge(leader);
  OfferHandler offers(process.offer_handler_parts(judge));
  Router routes = process.file_routes(offers);
  routes.otherwise(std::bind_front(&LeaderLink::pass_on, &leader));
  routes.start_with(std::bind_front(&Admission::limit_caller, &process.admission));
  Router web;
  web.otherwise(turn_reader_away);
  const Router metrics = replica_metrics_routes(process.admission, folder);
  net::HttpServer http(folder.settings.stall_limit, process.disk_workers);
  process.listen(http, {.protocol = routes, .web = web, .metrics = metrics});

  leader.follow(election.leader());
  const std::jthread store_watcher(std::bind_front(&ServerProcess::watch_store, &process));
  const std::jthread upkeep(sweep_and_compare, std::ref(process), std::ref(leader));
  const std::jthread assistant([&](const std::stop_token& ended) {
    if (assist) assist(folder, process.blobs, leader, ended);
  });
  http.start();
  spdlog::info("{} is serving {} on {}, as a replica", process.self.name, folder.settings.url,
               folder.settings.listen.text());
  for (; !stop.stop_requested(); os::pause_for(kLookForLeaderEvery, stop))
    leader.follow(election.leader());
  http.stop();
  leader.stop();
  process.blobs.hang_up();
  process.disk_workers.join();
}

}  // namespace foldpost
