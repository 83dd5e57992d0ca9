#include "bench/budgets/demand.hpp"

#include <cmath>
#include <ranges>

namespace foldpost::bench {
namespace {

using simulation::Project;
using simulation::Scenario;

constexpr double kEndlessS = 1e9;
constexpr double kDebugJobsEachDay = 200;

/// Even in the logarithm.
double spread(double low, double high, Random& random) {
  return low * std::pow(high / low, std::uniform_real_distribution(0.0, 1.0)(random));
}

Duration hours(double count) {
  return from_seconds(count * 3600);
}

Project any_project(ProjectSettings settings, Duration unit, Random& random) {
  const auto atoms = std::llround(spread(10'000, 500'000, random));
  return Project::of(std::move(settings), atoms, unit, spread(0.5, 2, random));
}

std::vector<std::string> grow_tree(std::vector<Group>& groups, Random& random) {
  const auto add = [&](std::string name, std::optional<std::string> parent) {
    groups.push_back({.name = std::move(name),
                      .parent = std::move(parent),
                      .shares = std::round(spread(1, 8, random))});
    return groups.back().name;
  };
  std::vector<std::string> leaves;
  for (const char* institute : {"a", "b", "c", "d"}) {
    add(institute, std::nullopt);
    for (const char* department : {"1", "2"}) {
      const std::string parent = add(std::string(institute) + department, institute);
      for (const char* lab : {"x", "y", "z"}) leaves.push_back(add(parent + lab, parent));
    }
  }
  const auto group = [&](std::string_view name) -> Group& {
    return *std::ranges::find(groups, name, &Group::name);
  };
  group("a1x").floor.percent = 4;
  group("b2").floor.percent = 8;
  group("c1y").cap.percent = 5;
  group("d").cap.percent = 50;
  return leaves;
}

}  // namespace

void add_bursts(Scenario& scenario, double load, Random& random) {
  const Duration end = scenario.warm_up + scenario.measured;
  std::vector<double> widths;
  double demand = 0;
  for (const std::string& leaf : grow_tree(scenario.groups, random)) {
    // What a leaf wants has nothing to do with its shares.
    const double appetite = spread(1, 10, random);
    for (Duration at = -hours(spread(24, 240, random)); at < end;
         at += hours(spread(6, 240, random))) {
      const Duration from = std::clamp(at, Duration::zero(), end);
      at += hours(spread(3, 168, random));
      const Duration until = std::clamp(at, Duration::zero(), end);
      if (until == from) continue;
      const Duration min_runtime = 15min * (1 << std::uniform_int_distribution(0, 5)(random));
      scenario.jobs.push_back({.submitted_at = from,
                               .project = scenario.projects.size(),
                               .work_s = kEndlessS,
                               .stopped_at = until});
      scenario.projects.push_back(
          any_project({.name = leaf, .budget = leaf, .min_runtime = min_runtime},
                      hours(spread(2, 8, random)), random));
      widths.push_back(appetite * spread(1, 10, random));
      demand += widths.back() * to_seconds(until - from) / to_seconds(end);
    }
  }

  auto at_unit_speed = scenario.fleet;
  for (simulation::Habits& host : at_unit_speed) host.speed = 1;
  const double hosts_online = capacity_of(at_unit_speed);
  for (const auto& [job, width] : std::views::zip(scenario.jobs, widths)) {
    job.trajectories = std::max(std::llround(width / demand * load * hosts_online), 1LL);
  }
}

void add_debug_and_filler(Scenario& scenario, Random& random) {
  std::vector<std::string> leaves;
  for (const Group& group : scenario.groups) {
    if (!std::ranges::contains(scenario.groups, group.name, &Group::parent))
      leaves.push_back(group.name);
  }
  std::exponential_distribution gap_h(kDebugJobsEachDay / 24);
  for (Duration at = hours(gap_h(random)); at < scenario.warm_up + scenario.measured;
       at += hours(gap_h(random))) {
    const std::string& leaf = leaves[random() % leaves.size()];
    const Duration length = from_seconds(spread(10, 300, random));
    scenario.jobs.push_back({.submitted_at = at,
                             .project = scenario.projects.size(),
                             .trajectories = 1,
                             .work_s = to_seconds(length)});
    scenario.projects.push_back(
        any_project({.name = "debug", .budget = leaf, .timeout = kUsualDebugTimeout, .debug = true},
                    length, random));
  }

  scenario.jobs.push_back({.project = scenario.projects.size(),
                           .trajectories = 3 * std::ssize(scenario.fleet),
                           .work_s = kEndlessS});
  scenario.projects.push_back(any_project({.name = "filler", .unbudgeted = true}, 4h, random));
}

}  // namespace foldpost::bench
