#include "common/protocol/project.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "common/base/quantities.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxSteps = 10'000'000'000;
constexpr std::int64_t kMaxRowsInUnit = 1'000'000;
constexpr Duration kMaxDeadline = 365 * 24h;

void check_placement(const ProjectSettings& settings) {
  constexpr std::int64_t kMaxMemoryBytes = 1024 * kGiB;
  check_identifier("the budget group", settings.budget);
  if (const auto memory = settings.min_memory_bytes.value_or(0);
      memory < 0 || memory > kMaxMemoryBytes) {
    throw BadInput("the least memory is {}, but must be from 0 to {}", describe_bytes(memory),
                   describe_bytes(kMaxMemoryBytes));
  }
  if (const auto runtime = settings.min_runtime.value_or(0s);
      runtime < 0s || runtime > kLongestMinRuntime) {
    throw BadInput("the minimum runtime is {}, but must be from 0 s to {}", describe(runtime),
                   describe(kLongestMinRuntime));
  }
  if (settings.unbudgeted.value_or(false) && settings.debug.value_or(false)) {
    throw BadInput("a debug project is charged to its group, so it cannot be unbudgeted");
  }
  require_between("the number of platforms", settings.platforms.size(), 0, kPlatforms.size());
  for (const std::string& platform : settings.platforms) {
    if (std::ranges::contains(kPlatforms, platform)) continue;
    throw BadInput("the platform '{}' is none of: {}", printable(platform, 40),
                   fmt::join(kPlatforms, ", "));
  }
}

void check_debug_size(const ProjectSpec& project) {
  const ProjectSettings& settings = project.settings;
  std::int64_t units = 0;
  double step_of_each_s = 0;
  for (const RunSpec& run : project.runs) {
    const std::int64_t of_run = clones_of(run, settings.clones) * settings.gens;
    units += of_run;
    step_of_each_s += static_cast<double>(of_run) * usual_step_cost(run.facts.costed_atoms());
  }
  require_between("a debug project's runs times clones times gens", units, 1, kMaxDebugUnits);
  const auto most = static_cast<std::int64_t>(to_seconds(kMaxDebugCost) / step_of_each_s);
  if (settings.steps > most) {
    throw BadInput(
        "a debug project may take {} of the reference GPU: lower --steps from {} to {} or fewer",
        describe(kMaxDebugCost), settings.steps, most);
  }
}

void resize_units(ProjectSettings& settings, std::int64_t steps) {
  require_between("steps", steps, 1, kMaxSteps);
  if (settings.debug.value_or(false))
    throw BadInput("a debug project goes first, so its units keep their size");
  if (const std::int64_t most = settings.frame_steps * kMaxFramesInUnit; steps > most) {
    throw BadInput("with a frame every {}, a unit may have {} at most, not {}",
                   count_of(settings.frame_steps, "step"), count_of(most, "step"),
                   with_commas(steps));
  }
  settings.gens = (settings.trajectory_steps() + steps - 1) / steps;
  settings.credit = std::llround(static_cast<double>(settings.credit) * static_cast<double>(steps) /
                                 static_cast<double>(settings.steps));
  settings.steps = steps;
}

}  // namespace

void ProjectChange::apply_to(ProjectSettings& settings) const {
  if (budget && unbudgeted.value_or(false)) {
    throw BadInput("an unbudgeted project is in no group: give --budget or --unbudgeted, not both");
  }
  if (budget || unbudgeted) settings.unbudgeted = unbudgeted;
  if (min_runtime && settings.unbudgeted.value_or(false)) {
    throw BadInput("unbudgeted work may be asked back at any time, so it takes no --min-runtime");
  }
  if (budget) settings.budget = *budget;
  if (beta) settings.beta = beta;
  if (min_runtime) settings.min_runtime = min_runtime;
  if (platforms) settings.platforms = *platforms;
  if (min_memory_bytes) settings.min_memory_bytes = min_memory_bytes;
  if (skip_checks) settings.skip_checks = *skip_checks;
  if (state) settings.state = state;
  if (replay) settings.replay = replay;
  if (steps) resize_units(settings, *steps);
  if (credit || fair_credit) settings.fair_credit = fair_credit;
  if (credit) settings.credit = *credit;
  // Given one of the two, the other makes room for it.
  settings.timeout =
      timeout.value_or(std::min(settings.timeout, deadline.value_or(settings.timeout)));
  settings.deadline = deadline.value_or(std::max(settings.deadline, settings.timeout));
  if (description) settings.description = description->empty() ? std::nullopt : description;
  if (cause) settings.cause = cause->empty() ? std::nullopt : cause;
}

std::vector<FileRef> RunSpec::files() const {
  std::vector<FileRef> all = inputs;
  all.push_back(topology);
  all.append_range(clone_states);
  return all;
}

void check_settings(const ProjectSettings& settings) {
  check_identifier("the project's name", settings.name);
  check_placement(settings);
  if (settings.cause) check_label("the cause", *settings.cause);
  if (const auto& text = settings.description;
      text && printable(*text, kMaxDescriptionBytes) != *text) {
    throw BadInput("the description must be one paragraph of UTF-8 text, of {} bytes at most",
                   kMaxDescriptionBytes);
  }
  require_between("clones", settings.clones, 1, kMaxTrajectories);
  require_between("gens", settings.gens, 1, kMaxGens);
  require_between("steps", settings.steps, 1, kMaxSteps);
  require_between("frame-steps", settings.frame_steps,
                  (settings.steps + kMaxFramesInUnit - 1) / kMaxFramesInUnit, kMaxSteps);
  require_between("globals-steps", settings.globals_steps.value_or(settings.steps),
                  (settings.steps + kMaxRowsInUnit - 1) / kMaxRowsInUnit, kMaxSteps);
  require_between("series-steps", settings.series_steps.value_or(settings.steps),
                  (settings.steps + kMaxRowsInUnit - 1) / kMaxRowsInUnit, kMaxSteps);
  require_between("checkpoint-steps", settings.checkpoint_steps.value_or(1), 1, kMaxSteps);
  require_between("stretch-steps", settings.stretch_steps.value_or(1), 1, kMaxSteps);
  require_between("credit", settings.credit, 0, kMaxCredit);
  require_between("bonus-k", settings.bonus_k, 0, 100);
  require_between("bonus-cap", settings.bonus_cap, 1, 1000);
  if (!std::ranges::contains(kPrecisions, settings.precision)) {
    throw BadInput("precision is '{}', but must be single, mixed or double",
                   printable(settings.precision, 40));
  }
  if (settings.timeout < 1s || settings.timeout > settings.deadline ||
      settings.deadline > kMaxDeadline) {
    throw BadInput(
        "the timeout is {} and the deadline {}, but they must keep 1 s <= timeout <= "
        "deadline <= {}",
        describe(settings.timeout), describe(settings.deadline), describe(kMaxDeadline));
  }
}

void check_run(const ProjectSettings& settings, const RunSpec& run) {
  require_between("atoms", run.facts.atoms, 1, kMaxAtoms);
  require_between("frame_atoms", run.facts.frame_atoms, 1, run.facts.atoms);
  require_between("state_bytes", run.facts.state_bytes, 1, kMaxInputBytes);
  require_between("cost_atoms", run.facts.costed_atoms(), 1, kMaxCostAtoms);
  require_between("states", run.facts.states.value_or(0), 0, kMaxStates);
  for (const auto* name : {file_name::kSystem, file_name::kIntegrator, file_name::kState}) {
    require_file(run.inputs, name);
  }
  for (const auto& input : run.inputs) check_identifier("an input's name", input.name);
  if (result_limits(settings, run.facts).max_bytes > kMaxResultBytes) {
    throw BadInput(
        "a unit's result could pass the limit of {} GiB: lower --steps or raise "
        "--frame-steps",
        kMaxResultBytes / kGiB);
  }
}

void check_project(const ProjectSpec& project) {
  check_settings(project.settings);
  require_between("the number of runs", std::ssize(project.runs), 1, kMaxRuns);
  std::int64_t trajectories = 0;
  for (const auto& run : project.runs) {
    check_run(project.settings, run);
    trajectories += clones_of(run, project.settings.clones);
  }
  require_between("runs times clones", trajectories, 1, kMaxTrajectories);
  if (project.settings.debug.value_or(false)) check_debug_size(project);
}

ResultLimits result_limits(const ProjectSettings& settings, const RunFacts& run) {
  // XTC's worst case is a little over three floats an atom.
  const std::int64_t frame_bytes = 128 + (15 * run.frame_atoms);
  const std::int64_t frames = (settings.steps / settings.frame_steps) + 1;
  const auto table_bytes = [&](std::int64_t columns, std::optional<std::int64_t> interval) {
    const std::int64_t rows = (settings.steps / interval.value_or(settings.frame_steps)) + 1;
    return columns > 1 ? rows * columns * std::int64_t{sizeof(double)} : 0;
  };
  return {.atoms = run.atoms,
          .moving_atoms = run.moving_atoms,
          .max_velocity = run.max_velocity,
          .max_state_bytes = run.state_bytes,
          .max_bytes = run.state_bytes + (frames * frame_bytes) +
                       table_bytes(run.globals_columns(), settings.globals_steps) +
                       table_bytes(run.series_columns(), settings.series_steps) + kMaxLogBytes,
          .cost_atoms = run.cost_atoms};
}

UnitNeeds unit_needs(std::int64_t input_bytes, const ResultLimits& limits) {
  // Two checkpoints, a third being written, and the result's copy in the cache.
  constexpr std::int64_t kSpareStates = 4;
  const std::int64_t files = input_bytes + limits.max_bytes;
  return {.transfer_bytes = with_overhead(files),
          .disk_bytes = files +
                        ((kSpareStates + limits.kept_states.value_or(0)) * limits.max_state_bytes) +
                        (64 * kKiB)};
}

std::int64_t with_overhead(std::int64_t file_bytes) {
  // TLS, TCP and IP add under a tenth, with the acknowledgements.
  return file_bytes + (file_bytes / 10) + (48 * kKiB);
}

}  // namespace foldpost
