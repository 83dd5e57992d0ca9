// Checks the core on one device, with nothing of the toolchain at hand.

#include <cmath>

#include "common/program/command_line.hpp"
#include "common/runner/trial.hpp"

namespace foldpost {
namespace {

/// In kJ/mol/nm and kJ/mol.
constexpr double kMaxForceRmse = 5;
constexpr double kMaxEnergyDifference = 10;
constexpr Duration kUnitLength = 10s;

void compare_forces(const Trial& trial, const std::string& device) {
  const std::string baseline = device == "cpu" ? "reference" : "cpu";
  const Comparison found =
      run_core(CompareJob{.inputs = trial.inputs(), .device = device, .baseline = baseline});
  const double difference = std::abs(found.energy - found.baseline_energy);
  fmt::println(
      "Forces:  {} against {}: RMSE {:.3g} kJ/mol/nm (limit {}); energies differ by {:.3g} kJ/mol "
      "(limit {})",
      device, baseline, found.force_rmse, kMaxForceRmse, difference, kMaxEnergyDifference);
  if (found.force_rmse > kMaxForceRmse || difference > kMaxEnergyDifference) {
    throw Error("{} does not compute the same forces as {}", device, baseline);
  }
}

/// Gives the steps that the last checkpoint is known to hold.
std::int64_t kill_part_way(const RunJob& job) {
  std::int64_t saved = 0;
  try {
    run_core(job, {.on_progress = [&](const Progress& progress, os::Process& core) {
               saved = progress.checkpointed;
               if (saved > 0) core.signal(SIGKILL);
             }});
  } catch (const CoreDied& death) {
    if (death.exit.signal != SIGKILL || saved == 0) throw;
    fmt::println("Kill:    killed the core after its checkpoint at step {} of {}",
                 with_commas(saved), with_commas(job.unit.steps));
    return saved;
  }
  throw Error("the unit ended before it could be killed");
}

void run_kill_and_resume(Trial& trial, const std::string& device) {
  RunJob job = trial.unit(trial.steps_lasting(kUnitLength, device), device);
  job.unit.checkpoint_steps = std::max<std::int64_t>(job.unit.steps / 4, 1);
  const std::int64_t saved = kill_part_way(job);

  double ns_per_day = 0;
  const RunResult result =
      run_core(job, {.on_progress = [&](const Progress& progress, os::Process& /*core*/) {
                 ns_per_day = progress.ns_per_day;
               }});
  if (result.resumed_at < saved || result.steps != job.unit.steps) {
    throw Error("the unit resumed at step {} and ended at step {}", result.resumed_at,
                result.steps);
  }
  run_core(CheckJob{.unit = job.unit,
                    .run = trial.facts(),
                    .steps = result.steps,
                    .start_state = job.inputs.at(file_name::kState),
                    .result = {{file_name::kState, job.folder / file_name::kState},
                               {file_name::kFrames, job.folder / file_name::kFrames}}});
  fmt::println(
      "Resume:  went on from step {} to the end; the state and its {} frames pass a server's "
      "checks",
      with_commas(result.resumed_at), job.unit.frames_in(result.steps));
  fmt::println("Speed:   {:.4g} ns/day on {} atoms, frames and checkpoints included ({})",
               ns_per_day, with_commas(trial.facts().atoms), result.engine);
}

void check(const std::string& wanted) {
  const DeviceInfo device = run_core(DeviceJob{.device = wanted}).device;
  fmt::println("Device:  {} ({})", device.id, device.name);
  Trial trial(os::program_folder() / "../examples/villin");
  compare_forces(trial, device.id);
  run_kill_and_resume(trial, device.id);
  fmt::println("Passed.");
}

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string device = "cuda:0";
  return run_program(
      {.name = "foldpost-gpu-check",
       .purpose =
           "Compares a device's forces with the CPU's, then runs, kills and resumes a unit on it.",
       .example = "gpu-check/run --device cuda:0"},
      std::span(argv, argc), [&](Command program) {
        program.option("--device DEVICE", device, "cuda:0 by default; cpu tests the pack itself")
            .action([&] { check(device); });
      });
}
