#include "bench/stampede/crowd.hpp"

#include <latch>
#include <ranges>
#include <thread>

#include "common/link/server_link.hpp"
#include "common/os/clock.hpp"
#include "common/records/donor.hpp"
#include "common/records/names.hpp"

namespace foldpost::bench {
namespace {

constexpr Duration kLongestRush = 3min;

struct HostLog {
  bool connected = false;
  std::vector<Instant> asked_at;
  std::optional<Instant> served_at;
};

void play_host(DirectoryFile& directory, Policy policy, std::latch& all_connected, HostLog& log) {
  const os::Clock& clock = os::real_clock();
  const PrivateKey key = PrivateKey::generate();
  ServerLink link({.key = key, .directory = directory}, directory.current()->servers.at(0).name,
                  {});
  const WorkRequest request{
      .id = random_id<RequestId>(),
      .grant = Signed<HostGrant>::sign({.host = key.public_key()}, key).envelope(),
      .name = "crowd",
      .device = "cpu",
      .traits = DeviceTraits{.records_series = true},
      .records_globals = true};
  try {
    link.send({.target = route::kDirectory});
    log.connected = true;
  } catch (const Error& failure) {
    fmt::println(stderr, "{}", failure.what());
  }
  all_connected.arrive_and_wait();

  Random random = fresh_random();
  Wait wait;
  for (const Instant limit = clock.steady() + kLongestRush;
       !log.served_at && clock.steady() + wait.remaining(clock.steady()) < limit;) {
    os::pause_for(wait.remaining(clock.steady()), {});
    log.asked_at.push_back(clock.steady());
    try {
      if (!link.post<WorkReply>(route::kTickets, request).ticket) throw Error("no work");
      log.served_at = clock.steady();
    } catch (const Error& failure) {
      wait.fail(policy, requested_wait(failure), clock.steady(), random);
    }
  }
}

}  // namespace

CrowdReport rush(const fs::path& network, std::int64_t hosts, Policy policy) {
  require_between("--hosts", hosts, 1, os::allow_all_descriptors() / 6);
  DirectoryFile directory(os::real_disk(), network);
  if (!parse_server_url(directory.current()->servers.at(0).url).is_loopback()) {
    throw BadInput("load goes only to a server on loopback");
  }
  std::vector<HostLog> logs(hosts);
  std::latch all_connected(hosts);
  std::vector<std::jthread> threads;
  threads.reserve(logs.size());
  for (HostLog& log : logs) {
    threads.emplace_back(play_host, std::ref(directory), policy, std::ref(all_connected),
                         std::ref(log));
  }
  threads.clear();

  const Instant began = std::ranges::min(
      logs | std::views::transform([](const HostLog& log) { return log.asked_at.at(0); }));
  CrowdReport report{.policy = policy};
  std::map<std::int64_t, std::int64_t> retries;
  for (const HostLog& log : logs) {
    report.connections += log.connected ? 1 : 0;
    report.tickets += log.served_at ? 1 : 0;
    report.requests += std::ssize(log.asked_at);
    report.drain_s = std::max(report.drain_s, to_seconds(log.served_at.value_or(began) - began));
    for (const Instant at : log.asked_at | std::views::drop(1)) {
      report.peak_retries = std::max(report.peak_retries, ++retries[(at - began) / 1s]);
    }
  }
  return report;
}

}  // namespace foldpost::bench
