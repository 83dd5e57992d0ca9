// Checks the core on one device, confined as under a client, with nothing of the toolchain at hand.

#include <cmath>

#include "common/program/command_line.hpp"
#include "common/runner/self_test.hpp"
#include "common/runner/trial.hpp"
#include "common/science/sanity.hpp"

namespace foldpost {
namespace {

constexpr Duration kUnitLength = 10s;
constexpr int kSpeedRounds = 3;
/// A run on the CPU only tests the pack.
constexpr Duration kGpuRound = 30s;
constexpr Duration kCpuRound = 1s;
constexpr Duration kHangLimit = 2min;

class GpuCheck {
 public:
  GpuCheck(const std::string& wanted, Confinement sandbox)
      : device_(run_core(DeviceJob{.device = wanted}).device),
        hooks_{.setup = {.sandbox = {.level = sandbox}, .kernel_cache = cache_.path()},
               .hang_limit = kHangLimit} {
    if (device_.id != "cpu") hooks_.setup.threads = 1;
  }

  void run() {
    fmt::println("Device:  {} ({}, {})", device_.id, device_.name, device_.stable_id);
    const auto sandbox_problem = test_in_sandbox();
    Trial trial(os::program_folder() / "../examples/villin", hooks_.setup);
    compare_forces(trial);
    const std::int64_t steps = trial.steps_lasting(kUnitLength, device_.id);
    run_kill_and_resume(trial, steps);
    const Duration round = device_.is_gpu ? kGpuRound : kCpuRound;
    compare_speeds(trial, std::max<std::int64_t>(steps * round / kUnitLength, 10));
    if (sandbox_problem) throw Error("{}", *sandbox_problem);
    fmt::println("Passed.");
  }

 private:
  /// After a problem with the sandbox, the rest is checked in one that works.
  std::optional<std::string> test_in_sandbox() {
    try {
      const Comparison found = self_test(device_.id, hooks_);
      fmt::println("Sandbox: the self-test passes with sandbox = {} (force RMSE {:.3g} kJ/mol/nm)",
                   describe(hooks_.setup.sandbox.level), found.force_rmse);
      return std::nullopt;
    } catch (const SandboxProblem& problem) {
      hooks_.setup.sandbox.level = problem.works_at;
      std::string text = fmt::format(
          "{0}. It works with --sandbox {1}, and a client needs sandbox = \"{1}\" in client.toml",
          problem.what(), describe(problem.works_at));
      fmt::println("Sandbox: {}", text);
      return text;
    } catch (const Error& failure) {
      throw Error("{} fails its self-test, and the sandbox is not the cause: {}", device_.id,
                  failure.what());
    }
  }

  void compare_forces(const Trial& trial) const {
    const std::string baseline = device_.id == "cpu" ? "reference" : "cpu";
    const Comparison found = run_core(
        CompareJob{.inputs = trial.inputs(), .device = device_.id, .baseline = baseline}, hooks_);
    fmt::println(
        "Forces:  {} against {}: RMSE {:.3g} kJ/mol/nm (limit {}); energies differ by {:.3g} "
        "kJ/mol "
        "(limit {:.3g})",
        device_.id, baseline, found.force_rmse, kMaxForceRmse,
        std::abs(found.energy - found.baseline_energy),
        max_energy_difference(found.baseline_energy));
    check_agreement(found.force_rmse, found.energy, found.baseline_energy, baseline);
  }

  /// Gives the steps that the last checkpoint is known to hold.
  [[nodiscard]] std::int64_t kill_part_way(const RunJob& job) const {
    std::int64_t saved = 0;
    CoreHooks hooks = hooks_;
    hooks.on_progress = [&](const Progress& progress, os::Process& core) {
      saved = progress.checkpointed;
      if (saved > 0) core.signal(SIGKILL);
    };
    try {
      run_core(job, hooks);
    } catch (const CoreDied& death) {
      if (death.exit.signal != SIGKILL || saved == 0) throw;
      fmt::println("Kill:    killed the core after its checkpoint at step {} of {}",
                   with_commas(saved), with_commas(job.unit.steps));
      return saved;
    }
    throw Error("the unit ended before it could be killed");
  }

  void run_kill_and_resume(Trial& trial, std::int64_t steps) const {
    RunJob job = trial.unit(steps, device_.id);
    job.unit.checkpoint_steps = std::max<std::int64_t>(job.unit.steps / 4, 1);
    const std::int64_t saved = kill_part_way(job);
    const RunResult result = run_core(job, hooks_);
    if (result.resumed_at < saved || result.steps != job.unit.steps) {
      throw Error("the unit resumed at step {} and ended at step {}", result.resumed_at,
                  result.steps);
    }
    run_core(CheckJob{.unit = job.unit,
                      .run = trial.facts(),
                      .steps = result.steps,
                      .energies = result.energies,
                      .inputs = job.inputs,
                      .result = {{file_name::kState, job.folder / file_name::kState},
                                 {file_name::kFrames, job.folder / file_name::kFrames}}});
    fmt::println(
        "Resume:  went on from step {} to the end; the state and its {} frames pass a server's "
        "checks",
        with_commas(result.resumed_at), job.unit.frames_in(result.steps));
    fmt::println("Speed:   {:.4g} ns/day on {} atoms, frames and checkpoints included ({})",
                 result.ns_per_day(), with_commas(trial.facts().atoms), result.engine);
  }

  void compare_speeds(Trial& trial, std::int64_t steps) const {
    CoreHooks bare_hooks = hooks_;
    bare_hooks.setup.sandbox = {};
    bare_hooks.hang_limit.reset();
    CoreHooks unit_hooks = hooks_;
    unit_hooks.setup.lowest_priority = device_.is_gpu;
    std::vector<double> ratios;
    for (int round = 0; round < kSpeedRounds; ++round) {
      const RunJob job = trial.unit(steps, device_.id);
      const double bare = run_core(
          BareLoopJob{.unit = job.unit, .inputs = job.inputs, .device = job.device}, bare_hooks);
      ratios.push_back(run_core(job, unit_hooks).ns_per_day() / bare);
    }
    std::ranges::sort(ratios);
    fmt::println(
        "Ratio:   {:.3f} of a bare OpenMM loop's speed ({:.3f} to {:.3f} in {} interleaved rounds "
        "of {})",
        ratios[ratios.size() / 2], ratios.front(), ratios.back(), kSpeedRounds,
        count_of(steps, "step"));
  }

  os::ScratchFolder cache_;
  DeviceInfo device_;
  CoreHooks hooks_;
};

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string device = "cuda:0";
  std::string sandbox = "full";
  return run_program(
      {.name = "foldpost-gpu-check",
       .purpose =
           "Tests a device in the sandbox, kills and resumes a unit on it, and measures its speed.",
       .example = "gpu-check/run --device cuda:0"},
      std::span(argv, argc), [&](Command program) {
        program.option("--device DEVICE", device, "cuda:0 by default; cpu tests the pack itself")
            .option("--sandbox LEVEL", sandbox, "full (the default), no-network or off")
            .action([&] { GpuCheck(device, parse_confinement(sandbox)).run(); });
      });
}
