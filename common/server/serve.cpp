#include "common/server/serve.hpp"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "common/net/http_server.hpp"
#include "common/os/shutdown.hpp"
#include "common/program/command_line.hpp"
#include "common/server/journal/follower.hpp"
#include "common/server/routes.hpp"
#include "common/server/stats/web.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kStatsThreads = 2;

std::string program_of(Role role) {
  return fmt::format("foldpost-{}", name_of(role));
}

/// The usual soft limit, 1,024, is fewer connections than a server has.
void allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void serve(const fs::path& path, Role role, const MakeRole& make_role) {
  const os::Shutdown shutdown;
  ServerFolder folder = ServerFolder::open(path);
  const ServerSettings settings = folder.settings;
  if (settings.role != role) {
    throw BadInput("{} has the role '{}': run it with {}", path, name_of(settings.role),
                   program_of(settings.role));
  }
  allow_all_descriptors();

  Node node(std::move(folder), os::real_disk(), os::real_clock(), shutdown.token());
  const auto duties = make_role(node);
  net::Workers stats_readers(kStatsThreads);
  const net::Router routes = server_routes(node, *duties);
  const net::Router pages = web_routes(node.name(), node.database, stats_readers, node.clock);
  net::HttpServer http(settings.stall_limit, node.disk_workers);
  http.listen(settings.listen, routes, node.folder.key);
  if (settings.web) http.listen(*settings.web, pages, std::nullopt);

  const Follower follower{.self = node.name(),
                          .membership = node.membership(),
                          .clock = node.clock,
                          .database = node.database,
                          .journal = node.journal,
                          .peers = node.peers};
  const ThreadPerServer followers(
      node.directory, [&](const ServerEntry& server) { return server.name != node.name(); },
      std::bind_front(&Follower::follow, &follower));
  http.start();
  spdlog::info("{} is serving {} on {}{}", node.name(), settings.url, settings.listen.text(),
               settings.web ? fmt::format(", and stats on http://{}", settings.web->text()) : "");

  shutdown.wait();
  spdlog::info("stopping");
  http.stop();
  stats_readers.join();
  node.disk_workers.join();
  node.database.join();
}

}  // namespace

int server_main(Role role, std::span<char*> arguments, const MakeRole& make_role) {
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
      serve(path, role, make_role);
    });
  });
}

}  // namespace foldpost
