#include "common/fleet_simulation/inputs.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "common/fleet_simulation/table.hpp"
#include "common/records/names.hpp"

namespace foldpost::simulation {
namespace {

constexpr std::int64_t kMaxTraceTrajectories = 5'000'000;
constexpr double kLatestSubmissionS = 1e10;
constexpr double kLongestJobS = 1e9;
constexpr std::int64_t kTraceAtoms = 25'000;
constexpr Duration kTraceUnit = 2h;

Group& find_or_add(std::vector<Group>& groups, const std::string& name) {
  const auto found = std::ranges::find(groups, name, &Group::name);
  if (found != groups.end()) return *found;
  check_identifier("a group's name", name);
  require_between("the number of groups", groups.size() + 1, 1, kMaxGroups);
  return groups.emplace_back(name);
}

double number_between(std::string_view what, const std::string& cell, double low, double high) {
  const double number = parse_number(what, cell);
  require_between(what, number, low, high);
  return number;
}

bool reads_as_sum(const std::string& name) {
  constexpr std::array kLabels{"total", "totals", "grand total", "subtotal", "sum",
                               "summe", "gesamt", "totale",      "totaal",   "somme"};
  return std::ranges::find_first_of(kLabels, split(lower_case(name), ":")) != kLabels.end();
}

}  // namespace

void read_tree(const fs::path& path, std::vector<Group>& groups) {
  std::set<std::string> listed;
  const auto take = [&](const std::vector<std::string>& row) {
    if (!listed.insert(row[0]).second) throw BadInput("{} is listed twice", printable(row[0], 80));
    if (reads_as_sum(row[0]) && !std::ranges::contains(groups, row[0], &Group::name)) {
      throw BadInput(
          "the row '{}' looks like a spreadsheet's sum: delete it, or give the group another name",
          printable(row[0], 80));
    }
    Group& group = find_or_add(groups, row[0]);
    if (!row[1].empty()) group.parent = row[1];
    if (!row[2].empty()) group.shares = parse_number("shares", row[2]);
    if (!row[3].empty()) group.floor = Portion::parse("floor", row[3]);
    if (!row[4].empty()) group.cap = Portion::parse("cap", row[4]);
    check_group(group);
  };
  read_table(path,
             {{.names = {"group"}, .is_required = true},
              {.names = {"parent"}},
              {.names = {"shares", "share"}, .is_required = true, .is_typed = true},
              {.names = {"floor", "floors"}, .is_typed = true},
              {.names = {"cap", "caps"}, .is_typed = true}},
             take);
  for (const Group& group : groups) {
    if (!group.parent || std::ranges::contains(groups, *group.parent, &Group::name)) continue;
    throw BadInput("{}: the parent of {} is {}, which has no row: add one, or check its spelling",
                   path, group.name, *group.parent);
  }
}

std::vector<std::string> add_trace(const fs::path& path, Scenario& scenario) {
  const std::size_t groups_before = scenario.groups.size();
  std::map<std::string, std::size_t> projects;
  std::vector<Job> jobs;
  std::int64_t trajectories = 0;
  const auto take = [&](const std::vector<std::string>& row) {
    const auto [project, is_new] = projects.try_emplace(row[1], scenario.projects.size());
    if (is_new) {
      find_or_add(scenario.groups, row[1]);
      scenario.projects.push_back(
          Project::of({.name = row[1], .budget = row[1]}, kTraceAtoms, kTraceUnit));
    }
    const double gpus = row[3].empty() ? 1 : number_between("the number of GPUs", row[3], 0, 1e6);
    const Job job{
        .submitted_at = from_seconds(number_between("submit_s", row[0], 0, kLatestSubmissionS)),
        .project = project->second,
        .trajectories = std::llround(std::ceil(gpus)),
        .work_s = number_between("duration_s", row[2], 0, kLongestJobS) * gpus /
                  std::max(std::ceil(gpus), 1.0)};
    trajectories += job.trajectories;
    require_between("the sum of the jobs' GPUs", trajectories, 0, kMaxTraceTrajectories);
    if (job.work_s > 0) jobs.push_back(job);
  };
  read_table(path,
             {{.names = {"submit_s"}, .is_required = true},
              {.names = {"group", "cluster"}, .is_required = true},
              {.names = {"duration_s"}, .is_required = true},
              {.names = {"num_gpu", "num_gpus", "gpus"}}},
             take);
  if (jobs.empty()) throw BadInput("{} has no job that takes any time", path);
  const Duration first = std::ranges::min(jobs, {}, &Job::submitted_at).submitted_at;
  for (Job& job : jobs) job.submitted_at -= first;
  scenario.jobs.append_range(jobs);

  std::vector<std::string> added;
  for (const Group& group : scenario.groups | std::views::drop(groups_before))
    added.push_back(group.name);
  return added;
}

void scale_to_load(Scenario& scenario, double load) {
  require_between("the load", load, 0.01, 100);
  const Duration length = scenario.warm_up + scenario.measured;
  double work_s = 0;
  for (const Job& job : scenario.jobs) {
    if (job.submitted_at < length) work_s += job.work_s * static_cast<double>(job.trajectories);
  }
  const double stretch = load * capacity_of(scenario.fleet) * to_seconds(length) / work_s;
  for (Job& job : scenario.jobs) job.work_s = std::min(job.work_s * stretch, kLongestJobS);
}

}  // namespace foldpost::simulation
