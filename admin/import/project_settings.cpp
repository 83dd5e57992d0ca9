#include "admin/import/project_settings.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

namespace foldpost {
namespace {

constexpr std::int64_t kUsualFramesInUnit = 10;
constexpr std::int64_t kUsualDebugSteps = 5000;

/// core.xml's, unless --steps has made the trajectory too short to reach it.
std::int64_t frame_steps_of(const ProjectOptions& given, const CoreOptions& core,
                            const ProjectSettings& settings) {
  const std::int64_t usual = settings.steps % kUsualFramesInUnit == 0
                                 ? settings.steps / kUsualFramesInUnit
                                 : settings.steps;
  if (given.frame_steps) return *given.frame_steps;
  if (!given.terms.steps || core.frame_steps <= settings.trajectory_steps())
    return core.frame_steps.value_or(usual);
  fmt::println(stderr, "Taking a frame every {}: core.xml's xtcFreq is longer than a trajectory.",
               count_of(usual, "step"));
  return usual;
}

std::vector<int> energy_groups_in(const std::string& list) {
  constexpr int kLastGroup = 31;
  std::set<int> groups;
  for (const std::string& each : split(list, ",; ")) {
    const std::int64_t group = parse_integer("a force group in --energy-groups", each);
    require_between("a force group in --energy-groups", group, 0, kLastGroup);
    groups.insert(static_cast<int>(group));
  }
  return {groups.begin(), groups.end()};
}

}  // namespace

CoreOptions core_options_of(const std::vector<RunFiles>& runs) {
  const auto read = [](const RunFiles& run) {
    return run.core_options.transform(read_core_options).value_or(CoreOptions{});
  };
  CoreOptions options = read(runs.front());
  for (const RunFiles& run : runs) {
    if (run.core_options != runs.front().core_options && read(run) != options) {
      throw BadInput(
          "the runs of a project share one core.xml, but the options for {} differ from "
          "those for {}: make them alike, or add two projects",
          run.states.front(), runs.front().states.front());
    }
  }
  if (!options.ignored.empty()) {
    fmt::println(stderr, "These options of core.xml change no result, and are not used: {}.",
                 fmt::join(options.ignored, ", "));
  }
  return options;
}

ProjectSettings settings_of(const ProjectOptions& given, CoreOptions core) {
  if (!given.name)
    throw BadInput("the project needs a name: give --name, or set name in project.toml");
  ProjectSettings settings{.name = *given.name, .fair_credit = true};
  if (given.debug) {
    settings.debug = true;
    settings.timeout = kUsualDebugTimeout;
    // core.xml gives the lengths for the real thing.
    core.steps = kUsualDebugSteps;
    core.frame_steps.reset();
  }
  ProjectChange change = given.placement.change();
  given.terms.add_to(change);
  change.apply_to(settings);
  settings.clones = given.runs.clones.value_or(settings.clones);
  settings.gens = given.runs.gens.value_or(settings.gens);
  settings.steps = given.terms.steps.value_or(core.steps.value_or(settings.steps));
  require_between("gens", settings.gens, 1, kMaxGens);
  settings.frame_steps = frame_steps_of(given, core, settings);
  settings.frame_atoms = given.runs.frame_atoms.value_or(core.frame_atoms.value_or("all"));
  settings.series_steps = given.series_steps.value_or(settings.frame_steps);
  settings.energy_groups = energy_groups_in(given.energy_groups.value_or(""));
  settings.globals_steps = given.globals_steps ? given.globals_steps : core.globals_steps;
  settings.checkpoint_steps =
      given.checkpoint_steps ? given.checkpoint_steps : core.checkpoint_steps(settings.steps);
  settings.stretch_steps = given.stretch_steps;
  settings.precision = given.precision.value_or(core.precision.value_or(settings.precision));
  if (core.disable_pme_stream) settings.disable_pme_stream = true;
  settings.divisible = !given.indivisible;
  settings.bonus_k = given.bonus_k.value_or(settings.bonus_k);
  settings.bonus_cap = given.bonus_cap.value_or(settings.bonus_cap);
  check_settings(settings);
  return settings;
}

std::int64_t steps_lasting(Duration time, double step_cost_s,
                           std::optional<std::int64_t> frame_steps) {
  const double steps = std::max(to_seconds(time) / step_cost_s, 1.0);
  const double two_digits = std::pow(10, std::max(std::floor(std::log10(steps)) - 1, 1.0));
  const auto frame = static_cast<double>(frame_steps.value_or(0));
  const double round = frame > 0 && frame <= steps ? frame : two_digits;
  return std::llround(std::min(std::max(std::round(steps / round), 1.0) * round, 1e18));
}

void require_time_for(Duration unit_time, Duration timeout) {
  if (unit_time <= timeout / 2) return;
  throw BadInput(
      "units of {} would be cut short, as none may take over half the timeout of {}: raise "
      "--timeout",
      describe(unit_time), describe(timeout));
}

void require_same_settings(const ProjectOptions& given, const CoreOptions& core,
                           const ProjectSettings& project) {
  const auto require = [&]<class T>(const char* key, const std::optional<T>& in_toml,
                                    const std::optional<T>& in_core, const T& own) {
    const auto asked = in_toml ? in_toml : in_core;
    if (!asked || asked == own) return;
    throw BadInput(
        "{} sets {} to {}, but all runs of {} have {}: change it there, or add another project",
        in_toml ? "project.toml" : "core.xml", key, *asked, project.name, own);
  };
  require("steps", given.terms.steps, core.steps, project.steps);
  require("frame_steps", given.frame_steps, core.frame_steps, project.frame_steps);
  require("globals_steps", given.globals_steps, core.globals_steps,
          project.globals_steps.value_or(project.frame_steps));
  require("series_steps", given.series_steps, {}, project.series_steps.value_or(0));
  require("energy_groups", given.energy_groups.transform(energy_groups_in), {},
          project.energy_groups);
  require("precision", given.precision, core.precision, project.precision);
}

}  // namespace foldpost
