#include "common/server/serve.hpp"

#include <spdlog/spdlog.h>

#include "common/net/http_server.hpp"
#include "common/os/shutdown.hpp"
#include "common/program/command_line.hpp"
#include "common/server/health.hpp"
#include "common/server/journal/follower.hpp"
#include "common/server/metrics.hpp"
#include "common/server/monitor.hpp"
#include "common/server/routes.hpp"
#include "common/server/upkeep.hpp"
#include "common/server/web/website.hpp"

namespace foldpost {
namespace {

/// One reverse proxy or one Prometheus may be the only caller.
constexpr net::ConnectionLimits kWebConnections{.total = 256, .per_address = 256};
constexpr net::ConnectionLimits kMetricsConnections{.total = 16, .per_address = 16};

std::string program_of(Role role) {
  return fmt::format("foldpost-{}", name_of(role));
}

/// Connections must not take the descriptors that files and the database need.
net::ConnectionLimits affordable_connections(const AdmissionLimits& limits) {
  constexpr std::int64_t kOtherDescriptors = 1000;
  const std::int64_t descriptors = os::allow_all_descriptors();
  const std::int64_t spare =
      std::max(descriptors - (2 * limits.transfers) - kOtherDescriptors, descriptors / 2);
  if (spare >= limits.connections.total) return limits.connections;
  spdlog::warn("taking only {}, as the system allows {}: raise 'ulimit -Hn'",
               count_of(spare, "connection"), count_of(descriptors, "open file"));
  return {.total = spare, .per_address = limits.connections.per_address};
}

web::Site site_of(Node& node) {
  return {.server = node.name(),
          .database = node.database,
          .keeper = node.stats_keeper,
          .clock = node.clock,
          .servers = [&node] { return status_of_servers(node); }};
}

void serve(const fs::path& path, Role role, const MakeRole& make_role, os::Disk& disk) {
  const os::Shutdown shutdown;
  ServerFolder folder = ServerFolder::open(path);
  const ServerSettings settings = folder.settings;
  if (settings.role != role) {
    throw BadInput("{} has the role '{}': run it with {}", path, name_of(settings.role),
                   program_of(settings.role));
  }
  const net::ConnectionLimits connections = affordable_connections(settings.limits);

  Node node(std::move(folder), disk, os::real_clock(), shutdown.token());
  const auto duties = make_role(node);
  const net::Router routes = server_routes(node, *duties);
  web::Website website(site_of(node), duties->pages(), [&node] {
    return node.database.seconds_worked() + node.disk_workers.seconds_worked();
  });
  const net::Router metrics = metrics_routes(node, *duties);
  net::HttpServer http(settings.stall_limit, node.disk_workers);
  http.listen(settings.listen, routes, node.folder.key, connections);
  if (settings.web) http.listen(*settings.web, website.router(), std::nullopt, kWebConnections);
  if (settings.metrics) http.listen(*settings.metrics, metrics, std::nullopt, kMetricsConnections);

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
  const std::jthread monitor(keep_vitals, std::ref(node));
  const std::jthread cleaner(clean_up, std::ref(node), std::ref(*duties));
  const std::jthread tallier([&node](const std::stop_token& stop) {
    node.stats_keeper.follow(stop, node.journal.grew());
  });
  http.start();
  spdlog::info("{} is serving {} on {}{}", node.name(), settings.url, settings.listen.text(),
               settings.web ? fmt::format(", and stats on http://{}", settings.web->text()) : "");

  shutdown.wait();
  spdlog::info("stopping");
  http.stop();
  website.stop();
  node.disk_workers.join();
  node.database.join();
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
