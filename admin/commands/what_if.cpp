#include "admin/commands/what_if.hpp"

#include <fmt/ranges.h>

#include "admin/staff/staff_client.hpp"
#include "common/fleet_simulation/inputs.hpp"
#include "common/fleet_simulation/world.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMostDaysUnasked = 30;
constexpr std::int64_t kMaxDays = 366;
/// A few minutes of computing.
constexpr std::int64_t kMaxHostDays = 1'000'000;

void copy_live_tree(const fs::path& server, simulation::Scenario& scenario) {
  const BudgetReport live = StaffClient(server).budgets();
  scenario.window = live.window;
  for (const GroupReport& group : live.groups) {
    scenario.groups.push_back({.name = group.name,
                               .parent = group.parent,
                               .shares = group.shares,
                               .floor = group.floor,
                               .cap = group.cap});
  }
}

std::int64_t days_of(const std::vector<simulation::Job>& jobs) {
  Duration end{};
  for (const simulation::Job& job : jobs)
    end = std::max(end, job.submitted_at + from_seconds(job.work_s));
  return (end / 24h) + 1;
}

}  // namespace

simulation::Figures play(const WhatIf& question) {
  Random random(question.seed);
  simulation::Scenario scenario{.fleet = simulation::make_fleet(question.hosts, random)};
  if (question.server) copy_live_tree(*question.server, scenario);
  if (question.tree) simulation::read_tree(*question.tree, scenario.groups);
  const auto unlisted = add_trace(question.trace, scenario);
  const std::int64_t days =
      question.days.value_or(std::min(days_of(scenario.jobs), kMostDaysUnasked));
  require_between("--days", days, 1, kMaxDays);
  require_between("--hosts times --days", question.hosts * days, 1, kMaxHostDays);
  scenario.measured = days * 24h;
  if (question.load) scale_to_load(scenario, *question.load);

  if (!unlisted.empty()) {
    fmt::println(stderr, "Not in the tree, and so at the top with one share each: {}.",
                 fmt::join(unlisted, ", "));
  }
  const auto late = std::ranges::count_if(scenario.jobs, [&](const simulation::Job& job) {
    return job.submitted_at >= scenario.measured;
  });
  if (late > 0) {
    fmt::println(stderr, "Leaving out {} submitted after day {}: --days plays longer.",
                 count_of(late, "job"), days);
  }
  return simulate(scenario, random());
}

}  // namespace foldpost
