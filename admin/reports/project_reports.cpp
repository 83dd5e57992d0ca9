#include <fmt/ranges.h>
#include <ranges>
#include "admin/reports/columns.hpp"
#include "admin/reports/reports.hpp"
#include "common/base/quantities.hpp"
#include "common/budgets/wording.hpp"

namespace foldpost {
namespace {

constexpr std::ptrdiff_t kRunsShown = 10;
constexpr std::ptrdiff_t kParametersShown = 4;

void print_placement(const ProjectStatus& project) {
  const ProjectSettings& settings = project.settings;
  std::vector<std::string> terms;
  if (settings.debug.value_or(false)) terms.emplace_back("debug");
  if (settings.beta.value_or(false)) terms.emplace_back("in beta");
  if (!settings.platforms.empty())
    terms.push_back(fmt::format("on {} only", fmt::join(settings.platforms, " or ")));
  if (const auto memory = settings.min_memory_bytes.value_or(0); memory > 0) {
    terms.push_back(fmt::format("needs {} of memory", describe_bytes(memory)));
  }
  if (settings.min_runtime && !settings.unbudgeted.value_or(false)) {
    terms.push_back("minimum runtime " + describe(*settings.min_runtime));
  }
  if (settings.replay == ReplayPolicy::whole) terms.emplace_back("every unit is replayed whole");
  if (!settings.skip_checks.empty()) {
    terms.push_back(
        fmt::format("results are not checked for {}",
                    fmt::join(settings.skip_checks | std::views::transform(name_of<Check>), ", ")));
  }
  if (!terms.empty()) fmt::println("  {}", fmt::join(terms, "; "));
  if (!project.step_cost_s) return;
  const Duration evidence = project.step_cost_evidence.value_or(0s);
  fmt::println("  a unit costs {} of the reference GPU, {}",
               describe_work(*project.step_cost_s * static_cast<double>(settings.steps)),
               evidence > 0s ? fmt::format("measured over {} of devices' time", describe(evidence))
                             : "estimated from its forces");
}

std::string nanoseconds(std::optional<double> amount) {
  if (!amount) return "-";
  return *amount < 1000 ? fmt::format("{:.4g}", *amount) : with_commas(std::llround(*amount));
}

std::string state_of(const ProjectStatus& project) {
  return project.complete
             ? "complete"
             : std::string(name_of(project.settings.state.value_or(ProjectState::running)));
}

std::string state_of(const TrajectoryStatus& trajectory) {
  if (trajectory.halted) return trajectory.halted == Halt::stopped ? "stopped" : "set aside";
  if (trajectory.step == trajectory.last_step) return "complete";
  return trajectory.is_out ? "with a host" : "ready";
}

void print_pace(const ProjectStatus& project) {
  const std::string left =
      project.time_left ? fmt::format("; about {} left", describe(*project.time_left)) : "";
  if (project.ns_done) {
    fmt::println("  {} of {} ns, at {} ns/day{}", nanoseconds(project.ns_done),
                 nanoseconds(project.ns_total), nanoseconds(project.ns_per_day), left);
  } else if (project.time_left) {
    fmt::println("  its step varies{}", left);
  }
}

void print_halted(const ProjectStatus& project) {
  if (project.trajectories_stopped > 0)
    fmt::println("  {} stopped", count_trajectories(project.trajectories_stopped));
  if (project.trajectories_set_aside > 0) {
    fmt::println("  {} set aside, after failing for three donors: an export has the logs",
                 count_trajectories(project.trajectories_set_aside));
  }
}

void print_verified(const ProjectStatus& project) {
  if (project.units_used == 0) return;
  std::vector<std::string> shares;
  std::int64_t rest = project.units_used;
  const auto add = [&](std::int64_t units, const char* how) {
    if (units <= 0) return;
    rest -= units;
    shares.push_back(fmt::format(
        "{:.3g}% {}", 100.0 * static_cast<double>(units) / static_cast<double>(project.units_used),
        how));
  };
  for (const auto& [verified, how] : {std::pair(Verified::whole, "replayed whole"),
                                      {Verified::stretch, "by a replayed stretch"},
                                      {Verified::rerun, "by a rerun"},
                                      {Verified::diffusion, "by diffusion"},
                                      {Verified::suspect, "not yet, and suspect"}}) {
    const auto found = project.units_verified.find(std::string(name_of(verified)));
    if (found != project.units_verified.end()) add(found->second, how);
  }
  add(rest, "by the checks alone");
  fmt::println("  verified: {}", fmt::join(shares, "; "));
}

void print_run(std::int64_t number, const RunFacts& run) {
  std::string more;
  for (const auto& [name, value] : run.parameters | std::views::take(kParametersShown))
    more += fmt::format(", {} = {:.6g}", printable(name, 60), value);
  if (run.keeps_velocities) more += ", with the state's velocities";
  if (run.parent && run.parent->frame) {
    more += fmt::format(", from frame {} of {}/{}", *run.parent->frame, run.parent->run,
                        run.parent->clone);
  } else if (run.parent) {
    more += fmt::format(", from {}/{}/{}", run.parent->run, run.parent->clone, run.parent->gen);
  }
  fmt::println("  run {}: {} ({} in frames), {:.4g} K, starting energy {:.1f} kJ/mol{}", number,
               count_of(run.atoms, "atom"), with_commas(run.frame_atoms), run.temperature,
               run.start_energy, more);
}

/// The last ones, which are those that add-runs has just made.
void print_runs(const std::vector<RunFacts>& runs) {
  const std::int64_t first = std::max<std::int64_t>(0, std::ssize(runs) - kRunsShown);
  if (first > 0) fmt::println("  (--json lists every run)");
  for (std::int64_t number = first; number < std::ssize(runs); ++number)
    print_run(number, runs[number]);
}

void print_series(const ProjectSettings& settings, const RunFacts& run) {
  if (!settings.series_steps) return;
  fmt::println("  every {}: {}{}", count_of(*settings.series_steps, "step"),
               printable(fmt::to_string(fmt::join(run.series, ", "))),
               run.states ? ", and reduced potentials in " + count_of(*run.states, "state") : "");
}

}  // namespace

std::string count_trajectories(std::int64_t count) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? "trajectory" : "trajectories");
}

void print(const ProjectStatus& project) {
  const ProjectSettings& settings = project.settings;
  fmt::println("{}: {} of {} done{}", project.name, with_commas(project.steps_done),
               count_of(project.steps_total, "step"), project.complete ? "; complete" : "");
  print_pace(project);
  const std::int64_t runs = std::ssize(project.runs);
  const bool is_uniform = project.trajectories == runs * settings.clones &&
                          project.steps_total == project.trajectories * settings.trajectory_steps();
  fmt::println("  {} of {}, a frame every {}",
               is_uniform
                   ? fmt::format("{} x {} x {}", count_of(runs, "run"),
                                 count_of(settings.clones, "clone"), count_of(settings.gens, "gen"))
                   : count_of(runs, "run") + ", in gens",
               count_of(settings.steps, "step"), with_commas(settings.frame_steps));
  print_series(settings, project.runs.front());
  fmt::println(
      "  {} a unit{}; timeout {}, deadline {}; {}", count_of(settings.credit, "point"),
      settings.fair_credit ? ", by its work" : "", describe(settings.timeout),
      describe(settings.deadline),
      settings.unbudgeted.value_or(false) ? "unbudgeted" : "budget group " + settings.budget);
  print_placement(project);
  fmt::println("  {} of {} complete; {} used, {} out", with_commas(project.trajectories_complete),
               count_trajectories(project.trajectories), count_of(project.units_used, "unit"),
               with_commas(project.units_out));
  print_verified(project);
  print_halted(project);
  if (project.waiting) fmt::println("  waiting: {}", *project.waiting);
  if (project.last_failure) {
    fmt::println("  {} failed or invalid; the latest was {}",
                 count_of(project.units_failed, "unit"), *project.last_failure);
  }
  print_runs(project.runs);
}

void print(const ProjectForecast& forecast) {
  const auto& [settings, runs, units, unit] = forecast;
  fmt::println("{} would have {}. Nothing has been sent.", settings.name, count_of(units, "unit"));
  fmt::println("  a unit{}: {}, {}{}, a frame every {}",
               runs.size() > 1 ? " of its largest run" : "", count_of(unit.atoms, "atom"),
               count_of(unit.steps, "step"),
               unit.ns ? fmt::format(" ({} ns)", nanoseconds(unit.ns)) : "",
               with_commas(settings.frame_steps));
  print_series(settings, runs.front());
  fmt::println("  it takes about {} on the reference GPU, and pays {}",
               describe_work(unit.reference_s), count_of(unit.credit, "point"));
  fmt::println("  a host downloads {} and returns about {}", describe_bytes(unit.input_bytes),
               describe_bytes(unit.result_bytes));
  const auto all = static_cast<double>(units);
  fmt::println(
      "  all its units take about {}, and return about {}", describe_work(all * unit.reference_s),
      describe_bytes(std::llround(std::min(all * static_cast<double>(unit.result_bytes), 1e18))));
  print_runs(runs);
}

void print(const ProjectContents& contents) {
  fmt::println("{} {}: {}, {} and {} of files. All credit stays.",
               contents.is_removed ? "Removed" : "This would remove", contents.name,
               count_trajectories(contents.trajectories), count_of(contents.units, "unit"),
               describe_bytes(contents.bytes));
  if (contents.units_out > 0)
    fmt::println("Hosts are to hand back {}, whose steps are paid but not kept.",
                 count_of(contents.units_out, "unit"));
  if (contents.is_removed) return;
  if (const auto& latest = contents.latest_export) {
    fmt::println("{} exported it at {}, with {}.", latest->by.value_or("Staff"),
                 describe(latest->at.value_or(Time())),
                 contents.units_not_exported() == 0
                     ? "every unit"
                     : "all but " + count_of(contents.units_not_exported(), "unit"));
  } else {
    fmt::println("The server knows of no export of the whole project.");
  }
  fmt::println(
      "Nothing has been removed. To go ahead, run this again with --yes{}.",
      contents.units_not_exported() > 0 ? " after an export, or with --yes --discard" : "");
}

void print(const ProjectList& list) {
  if (list.projects.empty()) {
    fmt::println("There is no project yet: 'foldpost project add' adds one.");
    return;
  }
  std::vector<Row> rows{
      {"Project", "Group", "State", "Done", "ns", "ns/day", "Time left", "Out", "Set aside"}};
  for (const ProjectStatus& project : list.projects) {
    rows.push_back(
        {project.name, project.settings.unbudgeted.value_or(false) ? "-" : project.settings.budget,
         state_of(project),
         fmt::format(
             "{:.0f}%",
             std::floor(100 * (project.complete ? 1
                                                : static_cast<double>(project.steps_done) /
                                                      static_cast<double>(project.steps_total)))),
         nanoseconds(project.ns_done), nanoseconds(project.ns_per_day),
         project.time_left ? describe(*project.time_left) : "-", with_commas(project.units_out),
         with_commas(project.trajectories_set_aside)});
  }
  print_columns(rows, 3);
}

void print(const TrajectoryList& list) {
  std::vector<Row> rows{{"Run/clone", "State", "Gens back", "Step", "Of", "Failures"}};
  for (const TrajectoryStatus& each : list.trajectories) {
    rows.push_back({fmt::format("{}/{}", each.run, each.clone), state_of(each),
                    with_commas(each.gens), with_commas(each.step), with_commas(each.last_step),
                    with_commas(each.failures)});
  }
  print_columns(rows, 2);
}

}  // namespace foldpost
