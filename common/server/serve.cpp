#include "common/server/serve.hpp"

#include <spdlog/spdlog.h>

#include "common/os/shutdown.hpp"
#include "common/program/command_line.hpp"
#include "common/server/aide.hpp"
#include "common/server/health.hpp"
#include "common/server/journal/follower.hpp"
#include "common/server/listeners.hpp"
#include "common/server/metrics.hpp"
#include "common/server/monitor.hpp"
#include "common/server/routes.hpp"
#include "common/server/upkeep.hpp"
#include "common/server/web/website.hpp"

namespace foldpost {
namespace {

std::string program_of(Role role) {
  return fmt::format("foldpost-{}", name_of(role));
}

web::Site site_of(Node& node) {
  return {.server = node.name(),
          .database = node.database,
          .keeper = node.stats_keeper,
          .clock = node.clock,
          .servers = [&node] { return status_of_servers(node); }};
}

/// Until a stop request. This is all of a server that has one process.
void lead(const ServerFolder& folder, const MakeRole& make_role, os::Disk& disk,
          const std::stop_token& stop, const std::optional<Term>& term = std::nullopt,
          Election* election = nullptr) {
  const ServerSettings& settings = folder.settings;
  Node node(folder, disk, os::real_clock(), stop, term);
  if (term) election->note_begun(*term);
  const auto duties = make_role(node);
  const net::Router routes = server_routes(node, *duties);
  web::Website website(site_of(node), duties->pages(), [&node] {
    return node.database.seconds_worked() + node.disk_workers.seconds_worked();
  });
  const net::Router metrics = metrics_routes(node, *duties);
  net::HttpServer http(settings.stall_limit, node.disk_workers);
  listen_as_set(http, folder, {.protocol = routes, .web = website.router(), .metrics = metrics});
  if (term) node.database.transact_here(std::bind_front(&Term::announce, *term));

  const Follower follower{.self = node.name(),
                          .membership = node.membership(),
                          .clock = node.clock,
                          .database = node.database,
                          .journal = node.journal,
                          .peers = node.peers};
  const ThreadPerServer followers(
      node.directory, [&](const ServerEntry& server) { return server.name != node.name(); },
      std::bind_front(&Follower::follow, &follower));
  const std::jthread watcher(log_warnings, std::ref(node));
  const std::jthread store_watcher(std::bind_front(&Depot::watch_store, &node));
  const std::jthread monitor(keep_vitals, std::ref(node));
  const std::jthread cleaner(clean_up, std::ref(node), std::ref(*duties));
  const std::jthread tallier([&node](const std::stop_token& until) {
    node.stats_keeper.follow(until, node.journal.grew());
  });
  http.start();
  spdlog::info("{} is serving {} on {}{}", node.name(), settings.url, settings.listen.text(),
               settings.web ? fmt::format(", and stats on http://{}", settings.web->text()) : "");

  while (!stop.stop_requested()) os::pause_for(24h, stop);
  http.stop();
  website.stop();
  node.blobs.hang_up();
  node.disk_workers.join();
  node.database.join();
}

/// A process with no shared store cannot be an aide. The lock may be that of its own last run.
void wait_for_lead(const ServerFolder& folder, const std::stop_token& stop) {
  spdlog::warn("another process leads {} on this database: waiting for it to end",
               folder.settings.name);
  os::pause_for(2 * Election::kLongestSilence, stop);
  if (stop.stop_requested()) return;
  throw Error(
      "another process is serving {} on this database: stop it or, to run several, give all the "
      "same 'store' in server.toml",
      folder.settings.name);
}

void serve_by_election(const ServerFolder& folder, const MakeRole& make_role, os::Disk& disk,
                       const std::stop_token& shutdown) {
  wait_while_starting(folder.settings.database.value_or(""), shutdown);
  Election election(folder);
  for (bool is_first = true; !shutdown.stop_requested(); is_first = false) {
    const Election::Seat seat = election.seat();
    std::stop_source end;
    const auto stop = [&end] { end.request_stop(); };
    const std::stop_callback on_shutdown(shutdown, stop);
    const std::stop_callback on_change(seat.ended, stop);
    try {
      if (seat.term) {
        if (!is_first) spdlog::info("taking the lead of {}", folder.settings.name);
        lead(folder, make_role, disk, end.get_token(), seat.term, &election);
      } else if (folder.settings.store) {
        serve_as_aide(folder, disk, election, end.get_token());
      } else {
        wait_for_lead(folder, end.get_token());
      }
    } catch (const DatabaseError& failure) {
      if (is_first && !seat.ended.stop_requested()) throw;
      spdlog::error("cannot take the lead yet: {}", failure.what());
      os::pause_for(1s, end.get_token());
    }
  }
}

void serve(const fs::path& path, Role role, const MakeRole& make_role, os::Disk& disk) {
  const os::Shutdown shutdown;
  const std::stop_callback say_so(shutdown.token(), [] { spdlog::info("stopping"); });
  const ServerFolder folder = ServerFolder::open(path);
  if (folder.settings.role != role) {
    throw BadInput("{} has the role '{}': run it with {}", path, name_of(folder.settings.role),
                   program_of(folder.settings.role));
  }
  const auto lock = take_folder(folder);
  if (!folder.settings.database) {
    lead(folder, make_role, disk, shutdown.token());
    return;
  }
  try {
    serve_by_election(folder, make_role, disk, shutdown.token());
  } catch (const DatabaseError& failure) {
    throw Error("{}: check that it is running, and the setting 'database' in server.toml",
                failure.what());
  }
}

}  // namespace

int server_main(Role role, std::span<char*> arguments, const MakeRole& make_role, os::Disk& disk) {
  fs::path path;
  const ProgramInfo info{
      .name = program_of(role),
      .purpose =
          role == Role::work
              ? "A Foldpost work server: issues its projects' units, and validates their results."
              : "A Foldpost collector: credits results while their work server is away, and "
                "forwards them.",
      .example = program_of(role) + " ./my-server"};
  return run_program(info, arguments, [&](Command program) {
    program.required("SRV", path, "The folder from 'foldpost server init'").action([&] {
      serve(path, role, make_role, disk);
    });
  });
}

}  // namespace foldpost
