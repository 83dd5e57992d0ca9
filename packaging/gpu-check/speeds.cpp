#include "packaging/gpu-check/speeds.hpp"

#include <list>

#include "common/os/processors.hpp"
#include "common/runner/unit_core.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kEndless = 1'000'000'000;

}  // namespace

TimedSystem::TimedSystem(const fs::path& project, const DeviceInfo& device, CoreHooks hooks,
                         std::optional<Hash> kind)
    : trial_(project),
      device_(device.id),
      precision_(device.single_only.value_or(false) ? "single" : "mixed"),
      hooks_(std::move(hooks)),
      tuning_file_(hooks_.setup.kernel_cache.value_or("") /
                   fmt::format("tuning-{}.json", project.filename().native())),
      kind_(kind) {}

std::optional<GpuSettings> TimedSystem::tune() {
  std::stop_source enough;
  const std::stop_callback pass_on(hooks_.stop, [&] { enough.request_stop(); });
  CoreHooks hooks = hooks_;
  hooks.stop = enough.get_token();
  hooks.on_progress = [&](const Progress& progress, os::Process& /*core*/) {
    steps_per_second_ = progress.steps_per_second;
    if (progress.steps > 0 && !progress.is_tuning.value_or(false)) enough.request_stop();
  };
  return run_core(unit(kEndless), hooks).settings;
}

std::int64_t TimedSystem::steps_lasting(Duration length) const {
  return std::max<std::int64_t>(std::llround(steps_per_second_ * to_seconds(length)), 10);
}

RunJob TimedSystem::unit(std::int64_t steps) {
  RunJob job = trial_.unit(steps, device_);
  job.unit.frame_steps = std::min(steps, ProjectSettings().steps / 10);
  job.unit.precision = precision_;
  job.tuning_file = tuning_file_;
  job.kind = kind_;
  job.unit.stretch_steps = steps;
  return job;
}

BareLoopJob TimedSystem::bare_loop(Duration length) const {
  return {.inputs = trial_.inputs(),
          .device = device_,
          .precision = precision_,
          .steps = steps_lasting(length),
          .draw_velocities_at = trial_.facts().temperature};
}

BareLoop TimedSystem::run(const BareLoopJob& job) const {
  return run_core(job, {.stop = hooks_.stop,
                        .setup = {.kernel_cache = hooks_.setup.kernel_cache},
                        .hang_limit = hooks_.hang_limit});
}

SpeedRatios TimedSystem::compare_with_baseline(int rounds, Duration length) {
  std::vector<double> ours;
  std::vector<double> theirs{run(bare_loop(length)).ns_per_day};
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(run_core(unit(steps_lasting(length)), hooks_).ns_per_day());
    theirs.push_back(run(bare_loop(length)).ns_per_day);
    ratios.push_back(2 * ours.back() / (theirs[round] + theirs[round + 1]));
  }
  return {.ratio = median_of(ratios),
          .ns_per_day = median_of(ours),
          .baseline_ns_per_day = median_of(theirs),
          .ratios = ratios};
}

RunResult TimedSystem::run_on_busy_machine(Duration length) {
  std::list<os::Process> others;
  while (others.size() < os::usable_processors()) {
    others.emplace_back(
        os::Launch{.program = "/bin/sh", .arguments = {"-c", "while :; do :; done"}});
  }
  CoreHooks hooks = hooks_;
  hooks.on_stage = [&](CoreStage /*left the device*/) { others.clear(); };
  return run_core(unit(steps_lasting(length)), hooks);
}

std::vector<double> gaps_between(const std::vector<RunJob>& units, const CoreHooks& hooks) {
  std::vector<double> gaps;
  auto running = std::make_unique<UnitCore>(units.at(0), hooks);
  std::optional<Duration> last_step_at;
  for (std::size_t index = 1; running; ++index) {
    std::unique_ptr<UnitCore> next;
    if (index < units.size()) {
      CoreHooks in_turn = hooks;
      in_turn.turn = running->next_turn();
      next = std::make_unique<UnitCore>(units[index], in_turn);
    }
    const RunResult result = running->result();
    if (last_step_at) gaps.push_back(to_seconds(result.first_step_at - *last_step_at));
    last_step_at = result.last_step_at;
    running = std::move(next);
  }
  return gaps;
}

double median_of(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return (numbers.at((numbers.size() - 1) / 2) + numbers.at(numbers.size() / 2)) / 2;
}

}  // namespace foldpost
