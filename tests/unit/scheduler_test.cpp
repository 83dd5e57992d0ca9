#include <ranges>

#include "common/budgets/report.hpp"
#include "common/fleet_simulation/origin.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

using simulation::numbered;
using Counts = std::map<std::string, std::int64_t>;

constexpr std::int64_t kAtoms = 25'000;
/// An hour of the reference GPU.
constexpr std::int64_t kSteps = 14'400'000;

/// A scheduler, with just enough of a server around it.
struct Server {
  Time now = samples::kIssuedAt;
  Scheduler scheduler{7 * 24h, 5min, now};
  std::uint64_t ids = 0;

  explicit Server(std::vector<Group> groups = {}) {
    scheduler.books.set_tree(BudgetTree(std::move(groups)));
  }

  ProjectBook& add(ProjectSettings settings, std::int64_t ready = 1000) {
    if (settings.name.empty()) settings.name = settings.budget;
    settings.steps = kSteps;
    ProjectBook& project = scheduler.books.set_project(
        {.id = numbered<ProjectId>(++ids), .settings = settings, .atoms = kAtoms}, now);
    scheduler.books.set_ready(project, ready, now);
    return project;
  }

  std::expected<Ticket, std::string> ask(std::int64_t host, WorkRequest request = {}) {
    request.device = "gpu";
    const auto key = numbered<PublicKey>(host);
    const auto choice = scheduler.choose(scheduler.fleet.greet(key, request, now), now);
    if (!choice) return std::unexpected(choice.error().reason);
    const ProjectSettings& settings = choice->project->terms.settings;
    Ticket ticket{.id = numbered<TicketId>(++ids),
                  .unit = {.project = choice->project->terms.id,
                           .project_name = settings.name,
                           .steps = choice->steps,
                           .divisible = settings.divisible},
                  .host = key,
                  .device = request.device,
                  .issued_at = now,
                  .timeout = settings.timeout,
                  .deadline = settings.deadline,
                  .limits = {.atoms = kAtoms}};
    scheduler.fleet.issue(ticket);
    scheduler.books.set_ready(*choice->project, choice->project->ready - 1, now);
    beat(ticket, 0);
    return ticket;
  }

  /// Gives why it is asked back, or nothing.
  std::string beat(const Ticket& ticket, std::int64_t steps) {
    return scheduler.beat(ticket, steps, false, std::nullopt, now).hand_back.value_or("");
  }

  /// Beats every minute at `speed`, for `length` or until it is asked back.
  std::string compute(const Ticket& ticket, Duration length, double speed = 1) {
    for (const Time end = now + length; now < end;) {
      pass(1min);
      const double steps = speed * to_seconds(now - ticket.issued_at) / usual_step_cost(kAtoms);
      if (auto reason =
              beat(ticket, std::min<std::int64_t>(std::llround(steps), ticket.unit.steps));
          !reason.empty())
        return reason;
    }
    return "";
  }

  void finish(const Ticket& ticket) {
    ProjectBook& project = scheduler.books.at(ticket.unit.project);
    scheduler.books.add_usage(project, now,
                              {.charges = {.accepted = static_cast<double>(ticket.unit.steps) *
                                                       project.terms.step_cost()}});
    scheduler.fleet.end(ticket.id, ticket.unit.steps, now, now);
    scheduler.books.set_ready(project, project.ready + 1, now);
  }

  void pass(Duration length) {
    now += length;
    scheduler.tick(now);
  }

  /// The units that each project has out once the hosts have run a few each.
  Counts settle(std::int64_t hosts) {
    std::map<std::int64_t, Ticket> held;
    for (std::int64_t turn = 0; turn < 12 * hosts; ++turn) {
      for (const auto& [host, ticket] : held) beat(ticket, kSteps * (now - ticket.issued_at) / 1h);
      if (held.contains(turn % hosts)) finish(held[turn % hosts]);
      held[turn % hosts] = ask(turn % hosts).value();
      pass(Duration(1h) / hosts);
    }
    Counts counts;
    for (const auto& [host, ticket] : held) ++counts[ticket.unit.project_name];
    return counts;
  }

  [[nodiscard]] GroupReport report(const std::string& name) const {
    const auto groups = report_budgets(scheduler, {}).groups;
    return *std::ranges::find(groups, name, &GroupReport::name);
  }
};

Counts settled(const std::vector<Group>& groups, const std::vector<std::string>& busy,
               std::int64_t hosts) {
  Server server(groups);
  for (const std::string& group : busy) server.add({.budget = group});
  return server.settle(hosts);
}

}  // namespace

TEST_CASE("hosts settle on the numbers in HTCondor's and KAI's examples") {
  const std::vector<Group> university{{.name = "physics", .shares = 2},
                                      {.name = "hep", .parent = "physics", .shares = 3},
                                      {.name = "lep", .parent = "physics"},
                                      {.name = "chemistry"}};
  CHECK(settled(university, {"hep", "lep", "chemistry"}, 30) ==
        Counts{{"hep", 15}, {"lep", 5}, {"chemistry", 10}});
  CHECK(settled(university, {"hep", "lep", "chemistry"}, 15).at("chemistry") == 5);
  CHECK(settled(university, {"hep", "chemistry"}, 30) == Counts{{"hep", 20}, {"chemistry", 10}});
  CHECK(settled({{.name = "a", .shares = 3, .floor = {.gpus = 10}},
                 {.name = "b", .floor = {.gpus = 10}}},
                {"a", "b"}, 100) == Counts{{"a", 70}, {"b", 30}});
}

TEST_CASE("a group banks nothing while it has no work") {
  Server server({{.name = "busy"}, {.name = "quiet"}});
  server.add({.budget = "busy"});
  server.settle(20);
  CHECK(server.report("quiet").owed_s == 0);
  CHECK(server.report("busy").debt_s == doctest::Approx(0).scale(1e4));
  server.add({.budget = "quiet"});
  Counts next;
  for (std::int64_t host = 100; host < 160; ++host) {
    server.pass(1s);
    ++next[server.ask(host).value().unit.project_name];
  }
  CHECK(next.at("busy") >= 15);
}

TEST_CASE("a vanished host's work is not charged, and its group gets another") {
  Server server({{.name = "a"}, {.name = "b"}});
  server.add({.budget = "a"});
  server.add({.budget = "b"});
  const Ticket lost = server.ask(1).value();
  const std::string& group = lost.unit.project_name;
  server.compute(lost, 30min);
  CHECK(server.report(group).in_progress_s == doctest::Approx(1800));
  server.pass(16min);
  const GroupReport report = server.report(group);
  CHECK(report.delivered_s + report.in_progress_s + report.running == doctest::Approx(0));
  CHECK(server.ask(2).value().unit.project_name == group);
}

TEST_CASE("budgeted work is protected for its minimum runtime, and an indivisible unit for good") {
  for (const bool divisible : {true, false}) {
    Server server({{.name = "a"}, {.name = "b", .shares = 9}});
    server.add({.budget = "a", .divisible = divisible, .min_runtime = 30min});
    const Ticket ticket = server.ask(1).value();
    server.add({.budget = "b"});
    CHECK(server.compute(ticket, 29min).empty());
    CHECK(server.compute(ticket, 2min) == (divisible ? "another group is short of its share" : ""));
  }
}

TEST_CASE("a device goes to the project for which its unit was asked back") {
  Server server({{.name = "small"}, {.name = "big", .shares = 99}});
  server.add({.budget = "small", .min_runtime = 5min});
  const Ticket ticket = server.ask(0).value();
  server.pass(1s);
  server.add({.budget = "big"});
  REQUIRE(server.compute(ticket, 20min) == "another group is short of its share");
  server.scheduler.fleet.end(ticket.id, kSteps / 10, server.now, server.now);
  CHECK(server.ask(0)->unit.project_name == "big");
}

TEST_CASE("a moment's lag does not keep a device from a group with far more shares") {
  Server server({{.name = "small"}, {.name = "big", .shares = 99}});
  ProjectBook& small = server.add({.budget = "small", .min_runtime = 5min});
  const Ticket ticket = server.ask(0).value();
  server.pass(1s);
  server.add({.budget = "big"});
  server.pass(1s);
  server.scheduler.books.add_returned(small, 1);
  CHECK(server.compute(ticket, 20min) == "another group is short of its share");
}

TEST_CASE("one ready trajectory asks back one unbudgeted unit") {
  Server server;
  server.add({.name = "filler", .unbudgeted = true});
  const std::vector tickets{server.ask(1).value(), server.ask(2).value()};
  server.add({.budget = "a"}, 1);
  server.pass(2min);
  CHECK(server.beat(tickets[0], kSteps / 30) == "budgeted work is waiting");
  CHECK(server.beat(tickets[1], kSteps / 30).empty());
  CHECK(server.ask(3, {.budgeted_only = true}).value().unit.project_name == "a");
  CHECK(server.ask(4, {.budgeted_only = true}).error() == "it has only unbudgeted work");
}

TEST_CASE("debug units go first until their lane is full") {
  Server server({{.name = "a"}, {.name = "b", .shares = 99}});
  server.add({.budget = "b"});
  for (std::int64_t host = 0; host < 100; ++host) std::ignore = server.ask(host);
  server.pass(2s);
  server.add({.name = "debug", .budget = "a", .debug = true}, 16);
  Counts next;
  for (std::int64_t host = 100; host < 116; ++host)
    ++next[server.ask(host).value().unit.project_name];
  CHECK(next == Counts{{"debug", 6}, {"b", 10}});
  CHECK(server.report("a").running == 6);
}

TEST_CASE("a slow device gets shorter units, and none that must be whole") {
  Server server;
  ProjectBook& first = server.add({.budget = "a"});
  const Ticket ticket = server.ask(1).value();
  server.compute(ticket, 10h, 0.1);
  server.finish(ticket);
  server.scheduler.books.set_ready(first, 0, server.now);

  server.add({.name = "whole", .divisible = false, .timeout = 4h});
  CHECK(server.ask(1).error() ==
        "its project whole needs a device that can finish a whole unit in 4 h");
  server.add({.name = "pieces", .timeout = 4h});
  CHECK(static_cast<double>(server.ask(1).value().unit.steps) == doctest::Approx(0.2 * kSteps));
}

TEST_CASE("a part-time device gets what it can do in its hours") {
  Stopwatch watch(samples::kIssuedAt);
  Time now = samples::kIssuedAt;
  watch.beat(0, now, 1h);
  watch.beat(1000, now += 1h, 1h);
  watch.beat(1000, now += 6h, 1h);
  watch.stop(2000, now += 1h, 1h);
  DeviceRecord device;
  device.learn(watch, 3.6);
  CHECK(device.speed() == 1.0);
  CHECK(device.hours() == 0.25);
  CHECK(steps_for(device, {.steps = 9000, .timeout = 24h}, 3.6, now) == 3000);
}

TEST_CASE("only a valid result says what a step costs") {
  for (const bool is_valid : {true, false}) {
    Server server;
    const ProjectBook* last = nullptr;
    for (const Duration length : {Duration(20min), Duration(40min)}) {
      ProjectBook& project = server.add({.budget = "a"});
      const Ticket ticket = server.ask(1).value();
      server.compute(ticket, length, 0.5);
      server.finish(ticket);
      server.scheduler.fleet.take_verdict(ticket, is_valid || last == nullptr);
      server.scheduler.books.set_ready(project, 0, server.now);
      last = &project;
    }
    CHECK((last->terms.cost.factor > 1.2) == is_valid);
  }
}

TEST_CASE("a step's cost is learnt from devices of any speed") {
  StepCost plain;
  StepCost dear;
  for (const double speed : {0.1, 5.0, 1.0, 0.3, 2.0, 0.5}) {
    compare_costs(plain, {.seconds = 3600 / speed, .usual_cost_s = 3600}, dear,
                  {.seconds = 3 * 900 / speed, .usual_cost_s = 900});
  }
  CHECK(dear.factor / plain.factor == doctest::Approx(3).epsilon(0.05));
  CHECK(dear.factor * plain.factor == doctest::Approx(1));
}

}  // namespace foldpost
