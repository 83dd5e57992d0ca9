#include "bench/load/crowds.hpp"

#include <deque>
#include <iostream>

#include "bench/load/light_client.hpp"
#include "bench/load/side_by_side.hpp"

namespace foldpost::bench {
namespace {

/// Enough to keep a server busy, when the number of clients is not what is measured.
constexpr std::int64_t kAtOnce = 32;

/// A Poisson process, so that a slow server does not slow its own arrivals.
std::vector<Stopwatch::time_point> arrivals(std::int64_t count, double per_second) {
  Random random = fresh_random();
  std::vector<Stopwatch::time_point> times;
  for (auto at = Stopwatch::now() + 1s; std::ssize(times) < count; times.push_back(at)) {
    at += std::chrono::duration_cast<Stopwatch::duration>(
        1.0s * std::exponential_distribution(per_second)(random));
  }
  return times;
}

std::deque<LightClient> make_clients(DirectoryFile& directory, std::int64_t count) {
  std::deque<LightClient> clients;
  while (std::ssize(clients) < count) clients.emplace_back(directory, std::ssize(clients));
  return clients;
}

void wait_for_go_ahead() {
  std::cout << "ready\n" << std::flush;
  if (std::string line; !std::getline(std::cin, line)) throw Error("the benchmark has ended");
}

}  // namespace

CycleFigures run_cycles(const Crowd& crowd, const Pace& pace) {
  DirectoryFile directory(os::real_disk(), crowd.network);
  auto clients = make_clients(directory, crowd.clients);
  const auto times = pace.per_second ? arrivals(crowd.units, *pace.per_second)
                                     : std::vector<Stopwatch::time_point>();
  std::mutex mutex;
  CycleFigures figures;
  side_by_side(crowd.clients, crowd.units, [&](std::int64_t number, std::int64_t turn) {
    const auto due = times.empty() ? Stopwatch::now() : times[turn];
    const auto is_over = [&] { return pace.until && fs::exists(*pace.until); };
    if (!is_over()) std::this_thread::sleep_until(due);
    if (is_over()) return;
    LightClient& client = clients[number];
    ServerLink link = client.call(crowd.origin);
    const auto ticket = client.ask(link);
    const std::chrono::duration<double, std::milli> waited = Stopwatch::now() - due;
    const FinishedUnit unit = client.compute(link, ticket);
    client.hand_over(link, unit);
    const std::scoped_lock lock(mutex);
    ++figures.receipts;
    figures.result_bytes += total_size(unit.parcel.manifest->files);
    figures.assign_ms.push_back(waited.count());
  });
  for (const LightClient& client : clients) figures.retries += client.retries();
  return figures;
}

void play_rounds(const Crowd& crowd) {
  DirectoryFile directory(os::real_disk(), crowd.network);
  auto clients = make_clients(directory, crowd.clients);
  for (std::string line; std::getline(std::cin, line); std::cout << "done\n" << std::flush) {
    side_by_side(crowd.clients, crowd.clients, [&](std::int64_t /*thread*/, std::int64_t number) {
      LightClient& client = clients[number];
      ServerLink link = client.call(crowd.origin);
      for (std::int64_t unit = 0; unit < crowd.units / crowd.clients; ++unit)
        client.hand_over(link, client.compute(link, client.ask(link)));
    });
  }
}

void sit_out_outage(const Crowd& crowd, const std::string& collector) {
  DirectoryFile directory(os::real_disk(), crowd.network);
  auto clients = make_clients(directory, crowd.clients);
  std::vector<std::vector<FinishedUnit>> finished(crowd.clients);
  side_by_side(kAtOnce, crowd.clients, [&](std::int64_t /*thread*/, std::int64_t number) {
    LightClient& client = clients[number];
    ServerLink link = client.call(crowd.origin);
    while (std::ssize(finished[number]) < crowd.units / crowd.clients) {
      finished[number].push_back(client.compute(link, client.ask(link)));
    }
  });
  wait_for_go_ahead();
  side_by_side(kAtOnce, crowd.clients, [&](std::int64_t /*thread*/, std::int64_t number) {
    ServerLink link = clients[number].call(collector);
    for (const FinishedUnit& unit : finished[number]) clients[number].hand_over(link, unit);
  });
}

FleetFigures keep_tickets_out(const Crowd& crowd) {
  DirectoryFile directory(os::real_disk(), crowd.network);
  auto clients = make_clients(directory, crowd.clients);
  std::vector<std::vector<TicketId>> held(crowd.clients);
  const auto rate_of = [&](std::int64_t count, const auto& step) {
    return static_cast<double>(count) /
           side_by_side(kAtOnce, crowd.clients, [&](std::int64_t /*thread*/, std::int64_t number) {
             ServerLink link = clients[number].call(crowd.origin);
             step(clients[number], link, held[number]);
           });
  };
  FleetFigures figures{.heartbeats = crowd.units + crowd.clients};
  figures.tickets_per_s =
      rate_of(crowd.units, [&](LightClient& client, ServerLink& link, auto& tickets) {
        while (std::ssize(tickets) < crowd.units / crowd.clients) {
          tickets.push_back(client.ask(link, fmt::format("cuda:{}", tickets.size()))->id);
        }
      });
  wait_for_go_ahead();
  figures.heartbeats_per_s =
      rate_of(crowd.units, [](LightClient& client, ServerLink& link, const auto& tickets) {
        for (const TicketId& ticket : tickets) client.beat(link, ticket);
      });
  figures.heartbeats_per_s_on_new_connections =
      rate_of(crowd.clients, [](LightClient& client, ServerLink& link, const auto& tickets) {
        client.beat(link, tickets.front());
      });
  return figures;
}

}  // namespace foldpost::bench
