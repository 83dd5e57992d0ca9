#include "bench/stampede/fleet.hpp"

#include <deque>
#include <numeric>
#include <queue>

#include "common/delivery/forward_pace.hpp"
#include "common/server/admission/pacing.hpp"

namespace foldpost::bench {
namespace {

constexpr Duration kShortestUnit = 2h;
constexpr Duration kLongestUnit = 8h;
constexpr Duration kHostCall = 50ms;
constexpr Duration kForwardRound = 20ms;
/// A dead server is silent, and a client gives it this long.
constexpr Duration kDeadCall = 5s;
constexpr Duration kLongestDrain = 4h;

enum Server : std::uint8_t { origin, second, east, west, none };

struct Client {
  std::array<Wait, none> waits;
  /// Whose unit it is computing.
  Server working_for = origin;
  std::optional<Instant> idle_since;
  /// The origin's results: from before its return, and from after.
  int backlog = 0;
  int later_results = 0;
  int results_for_second = 0;
  /// The only one of its wake-ups that counts.
  Instant wakes_at;
  bool in_call = false;
};

struct Collector {
  /// Oldest first: whether each is of the backlog.
  std::deque<bool> held;
  ForwardPace pace;
};

enum class Happening : std::uint8_t { origin_returns, unit_ends, client_wakes, collector_wakes };
using Event = std::tuple<Instant, Happening, std::size_t>;

class Fleet {
 public:
  Fleet(const Scenario& scenario, std::uint64_t seed)
      : scenario_(scenario),
        random_(seed),
        returns_at_(std::chrono::seconds(scenario.outage_s)),
        pacers_(none, Pacer(static_cast<double>(scenario.capacity))),
        clients_(scenario.clients) {
    for (std::size_t id = 0; id < clients_.size(); ++id) {
      events_.emplace(now_ + rest_of_a_unit(), Happening::unit_ends, id);
      if (!scenario.together) continue;
      ++clients_[id].backlog;
      ++results_owed_;
      wake(id, now_);
    }
    events_.emplace(returns_at_, Happening::origin_returns, 0);
  }

  Aftermath run() {
    while (now_ < returns_at_ ||
           (results_owed_ + units_owed_ > 0 && now_ < returns_at_ + kLongestDrain)) {
      const auto [at, what, who] = events_.top();
      events_.pop();
      now_ = at;
      if (what == Happening::origin_returns) bring_origin_back();
      if (what == Happening::unit_ends) end_unit(who);
      if (what == Happening::client_wakes && clients_[who].wakes_at == at) act(who);
      if (what == Happening::collector_wakes) forward(who);
    }
    return sum_up();
  }

 private:
  Duration between(Duration low, Duration high) {
    return Duration(std::uniform_int_distribution(low.count(), high.count())(random_));
  }
  /// At a random moment, a client is more likely to be in a long unit than in a short one.
  Duration rest_of_a_unit() {
    for (;;) {
      const Duration rest = between(1ms, kLongestUnit);
      if (rest <= between(kShortestUnit, kLongestUnit)) return rest;
    }
  }

  void wake(std::size_t id, Instant at) {
    clients_[id].wakes_at = at;
    events_.emplace(at, Happening::client_wakes, id);
  }

  void bring_origin_back() {
    backlog_ = results_owed_ + units_owed_;
    // The origin calls its collectors as it starts, which ends their waits.
    for (std::size_t each = 0; each < collectors_.size() && scenario_.collectors; ++each) {
      events_.emplace(now_, Happening::collector_wakes, each);
    }
  }

  void end_unit(std::size_t id) {
    Client& client = clients_[id];
    const bool in_outage = now_ < returns_at_;
    if (client.working_for == second) {
      ++client.results_for_second;
    } else if (in_outage) {
      ++client.backlog;
      ++results_owed_;
    } else {
      ++client.later_results;
    }
    client.idle_since = now_;
    if (in_outage) ++units_owed_;
    if (!client.in_call) wake(id, now_);
  }

  /// Empty if the request is served.
  std::optional<RetryAfter> request(Server server, bool is_forward) {
    if (server == origin) {
      if (now_ < returns_at_) return RetryAfter{};
      const auto second_of_drain = static_cast<std::size_t>((now_ - returns_at_) / 1s);
      offered_.resize(std::max(offered_.size(), second_of_drain + 1));
      ++offered_[second_of_drain];
    }
    return is_forward ? pacers_[server].admit_forward(now_)
                      : pacers_[server].admit_host(now_, random_);
  }

  /// The servers that a client wants something of, in the order that it tries them. True: a ticket.
  std::vector<std::pair<Server, bool>> errands(const Client& client) {
    std::vector<std::pair<Server, bool>> list;
    const auto add_in_any_order = [&](Server one, Server other, bool for_ticket) {
      if (std::bernoulli_distribution()(random_)) std::swap(one, other);
      list.insert(list.end(), {{one, for_ticket}, {other, for_ticket}});
    };
    if (client.idle_since && scenario_.collectors) add_in_any_order(origin, second, true);
    if (client.idle_since && !scenario_.collectors) list.emplace_back(origin, true);
    if (client.backlog + client.later_results > 0) {
      list.emplace_back(origin, false);
      if (scenario_.collectors) add_in_any_order(east, west, false);
    }
    if (client.results_for_second > 0) list.emplace_back(second, false);
    return list;
  }

  void act(std::size_t id) {
    Client& client = clients_[id];
    client.in_call = false;
    std::optional<Duration> rest;
    for (const auto& [server, for_ticket] : errands(client)) {
      const Duration left = client.waits[server].remaining(now_);
      if (left <= 0s) {
        call(id, server, for_ticket);
        return;
      }
      rest = std::min(left, rest.value_or(left));
    }
    if (rest) wake(id, now_ + *rest);
  }

  void call(std::size_t id, Server server, bool for_ticket) {
    Client& client = clients_[id];
    const Instant ends = now_ + (server == origin && now_ < returns_at_ ? kDeadCall : kHostCall);
    client.in_call = true;
    wake(id, ends);
    if (const auto retry = request(server, false)) {
      client.waits[server].fail(scenario_.policy, retry->after, ends, random_);
      return;
    }
    client.waits[server].succeed();
    for_ticket ? take_unit(id, server) : hand_over(client, server);
  }

  void take_unit(std::size_t id, Server server) {
    Client& client = clients_[id];
    const Instant since = std::exchange(client.idle_since, std::nullopt).value_or(now_);
    idle_ += now_ + kHostCall - since;
    if (since < returns_at_) --units_owed_;
    client.working_for = server;
    events_.emplace(now_ + between(kShortestUnit, kLongestUnit), Happening::unit_ends, id);
  }

  void hand_over(Client& client, Server server) {
    if (server == second) {
      --client.results_for_second;
      return;
    }
    const bool of_backlog = client.backlog > 0;
    --(of_backlog ? client.backlog : client.later_results);
    if (server != origin) collectors_[server - east].held.push_back(of_backlog);
    if (server == origin && of_backlog) --results_owed_;
  }

  void forward(std::size_t id) {
    auto& [held, pace] = collectors_[id];
    std::vector<Delivery> answers;
    for (auto left = std::min(pace.round_size(), std::ssize(held)); left > 0; --left) {
      const auto retry = request(origin, true);
      answers.push_back(retry ? Delivery(*retry) : receipt_);
      if (retry) continue;
      if (held.front()) --results_owed_;
      held.pop_front();
    }
    pace.finish_round(answers, now_, random_);
    events_.emplace(now_ + kForwardRound + pace.wait().remaining(now_), Happening::collector_wakes,
                    id);
  }

  Aftermath sum_up() {
    for (const Client& client : clients_) idle_ += now_ - client.idle_since.value_or(now_);
    const auto clients = static_cast<double>(scenario_.clients);
    // A ticket and an offer for each unit, shared between the work servers.
    const double usual_load =
        (scenario_.collectors ? 1 : 2) * clients / to_seconds((kShortestUnit + kLongestUnit) / 2);
    const auto requests = std::accumulate(offered_.begin(), offered_.end(), 0.0);
    const auto peak = offered_.empty() ? 0 : std::ranges::max(offered_);
    const double drain = to_seconds(now_ - returns_at_);
    return {.scenario = scenario_,
            .backlog = backlog_,
            .drain_s = results_owed_ + units_owed_ == 0 ? std::optional(drain) : std::nullopt,
            .least_drain_s = static_cast<double>(backlog_) /
                             (static_cast<double>(scenario_.capacity) - usual_load),
            .peak_over_mean =
                static_cast<double>(peak) * std::max(drain, 1.0) / std::max(requests, 1.0),
            .results_lost = results_owed_,
            .time_lost = to_seconds(idle_) / (clients * static_cast<double>(scenario_.outage_s)),
            .offered = offered_};
  }

  Scenario scenario_;
  Random random_;
  Instant now_;
  Instant returns_at_;
  std::vector<Pacer> pacers_;
  std::vector<Client> clients_;
  std::array<Collector, 2> collectors_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Delivery receipt_ = Signed<Receipt>::sign({}, PrivateKey::generate());
  /// What the outage has left undone.
  std::int64_t results_owed_ = 0;
  std::int64_t units_owed_ = 0;
  std::int64_t backlog_ = 0;
  Duration idle_{};
  std::vector<std::int64_t> offered_;
};

}  // namespace

Aftermath simulate(const Scenario& scenario, std::uint64_t seed) {
  return Fleet(scenario, seed).run();
}

}  // namespace foldpost::bench
