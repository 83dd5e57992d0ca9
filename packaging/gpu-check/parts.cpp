#include "packaging/gpu-check/parts.hpp"

#include <regex>

#include "common/records/chain.hpp"
#include "common/runner/file_rules.hpp"
#include "common/runner/self_test.hpp"
#include "common/science/sanity.hpp"

namespace foldpost {
namespace {

/// Gives the steps that the last checkpoint is known to hold.
std::int64_t kill_part_way(const RunJob& job, CoreHooks hooks) {
  std::int64_t saved = 0;
  hooks.on_progress = [&](const Progress& progress, os::Process& core) {
    saved = progress.checkpointed;
    if (saved > 0) core.signal(SIGKILL);
  };
  try {
    run_core(job, hooks);
  } catch (const CoreDied& death) {
    if (death.exit.signal != SIGKILL || saved == 0) throw;
    return saved;
  }
  throw Error("the unit ended before it could be killed");
}

}  // namespace

std::optional<Hash> check_sandbox(const DeviceInfo& device, CoreHooks& hooks, Findings& found) {
  Confinement& level = hooks.setup.sandbox.level;
  found["kernel_has_landlock"] = can_restrict_files();
  if (level == Confinement::full && !can_restrict_files()) level = Confinement::no_network;
  try {
    const SelfTested tested = self_test(device.id, hooks);
    found["self_test_force_rmse"] = tested.force_rmse;
    found["kind"] = to_json(tested.kind);
    found["works_at"] = describe(level);
    return tested.kind;
  } catch (const SandboxProblem& problem) {
    level = problem.works_at;
    found["works_at"] = describe(level);
    throw;
  } catch (const Error&) {
    // So that the other parts say what else is wrong.
    level = Confinement::off;
    throw;
  }
}

void check_forces(TimedSystem& system, const DeviceInfo& device, Findings& found) {
  const std::string baseline = device.id == "cpu" ? "reference" : "cpu";
  found["against"] = baseline;
  std::vector<Comparison> all;
  for (const std::string_view precision : kPrecisions) {
    if (precision != "single" && (device.id == "cpu" || device.single_only.value_or(false))) break;
    const Comparison& each =
        all.emplace_back(run_core(CompareJob{.inputs = system.trial().inputs(),
                                             .device = device.id,
                                             .precision = std::string(precision),
                                             .baseline = baseline},
                                  system.hooks()));
    found[precision] = {{"force_rmse", each.force_rmse},
                        {"force_limit", kMaxForceRmse},
                        {"energy_error", std::abs(each.energy - each.baseline_energy)},
                        {"energy_limit", max_energy_difference(each.baseline_energy)}};
  }
  for (const Comparison& each : all) {
    check_agreement(each.force_rmse, each.energy, each.baseline_energy, baseline);
  }
}

void list_libraries(const TimedSystem& system, Findings& found) {
  const std::regex of_interest("/lib(OpenMM|cu|nv|OpenCL)[^/]*$");
  for (const std::string& path : system.run(system.bare_loop({})).libraries) {
    if (std::regex_search(path, of_interest)) found[fs::path(path).filename().native()] = path;
  }
}

void time_each_setting(const TimedSystem& system, Duration length, Findings& found) {
  for (const bool spin : {true, false}) {
    for (const bool pme_stream : {true, false}) {
      BareLoopJob job = system.bare_loop(length);
      const GpuSettings& settings = job.settings.emplace(spin, pme_stream);
      found[settings.describe()] = system.run(job).ns_per_day;
    }
  }
}

void check_kill_and_resume(TimedSystem& system, Duration length, Findings& found) {
  RunJob job = system.unit(system.steps_lasting(length));
  job.unit.frame_steps = std::max<std::int64_t>(job.unit.steps / 10, 1);
  job.unit.checkpoint_steps = std::max<std::int64_t>(job.unit.steps / 4, 1);
  found["steps"] = job.unit.steps;
  const std::int64_t saved = kill_part_way(job, system.hooks());
  found["killed_after_step"] = saved;
  const RunResult result = run_core(job, system.hooks());
  found["resumed_at"] = result.resumed_at;
  found["engine"] = result.engine;
  if (result.resumed_at < saved || result.steps != job.unit.steps) {
    throw Error("the unit resumed at step {} and ended at step {}", result.resumed_at,
                result.steps);
  }
  run_core(CheckJob{.unit = job.unit,
                    .run = system.trial().facts(),
                    .steps = result.steps,
                    .energies = result.energies,
                    .inputs = job.inputs,
                    .result = {{file_name::kState, job.folder / file_name::kState},
                               {file_name::kFrames, job.folder / file_name::kFrames},
                               {file_name::kSeries, job.folder / file_name::kSeries}}},
           {.stop = system.hooks().stop});
  found["frames_that_pass_a_servers_checks"] = job.unit.frames_in(result.steps);
}

void check_repeats(const TimedSystem& system, Duration length, Findings& found) {
  BareLoopJob job = system.bare_loop(length);
  job.seed = 1;
  found["steps"] = job.steps;
  std::vector<double> speeds;
  for (const bool deterministic : {false, true}) {
    job.settings = GpuSettings{.repeats = deterministic};
    const BareLoop first = system.run(job);
    const BareLoop second = system.run(job);
    speeds.push_back((first.ns_per_day + second.ns_per_day) / 2);
    found[deterministic ? "with_deterministic_forces" : "by_default"] = {
        {"bit_for_bit", first.end_state == second.end_state}, {"ns_per_day", speeds.back()}};
  }
  found["cost_of_deterministic_forces"] = 1 - (speeds[1] / speeds[0]);
}

void check_replay(TimedSystem& system, Duration length, Findings& found) {
  found["repeats"] = system.kind().has_value();
  if (!system.kind()) return;
  RunJob job = system.unit(system.steps_lasting(length));
  job.unit.stretch_steps = (job.unit.steps + 1) / 2;
  job.unit.must_repeat = true;
  job.unit.frame_steps = std::max<std::int64_t>(job.unit.steps / 10, 1);
  job.unit.checkpoint_steps = std::max<std::int64_t>(job.unit.steps / 3, 1);
  job.limits.kept_states = 1;
  run_core(job, system.hooks());
  const auto chain = os::read_json<Chain>(job.folder / file_name::kStretches);
  const Stretch& last = chain.stretches.back();
  if (!last.start) throw Error("the unit has only one stretch");

  RunJob replay = system.unit(job.unit.steps - last.first_step);
  replay.unit.first_step = last.first_step;
  replay.unit.frame_steps = job.unit.frame_steps;
  replay.unit.series_steps = job.unit.series_steps;
  replay.unit.draw_velocities_at.reset();
  replay.unit.replay = replay_of(chain.kind, {&last, 1});
  replay.inputs[file_name::kState] = job.folder / stretch_state_name(last.start->sha256);
  found["steps"] = run_core(replay, system.hooks()).steps;
  const auto hash_of = [](const fs::path& path, std::int64_t from) {
    const os::ReadableFile file(path);
    return sha256_of_file(file, from, file.size() - from);
  };
  for (const std::string name : {file_name::kState, file_name::kFrames, file_name::kSeries}) {
    const bool is_same =
        hash_of(replay.folder / name, 0) ==
        hash_of(job.folder / name, last.offsets.contains(name) ? last.offsets.at(name) : 0);
    found[name + "_bit_for_bit"] = is_same;
    // A server allows the series to differ in its last digits.
    if (!is_same && name != file_name::kSeries) throw Error("the replay has another {} file", name);
  }
}

}  // namespace foldpost
