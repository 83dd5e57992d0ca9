#include "core/run/run_unit.hpp"

#include "common/os/processors.hpp"
#include "core/devices/thermometer.hpp"
#include "core/run/checkpointer.hpp"
#include "core/run/preparation.hpp"
#include "core/run/speedometer.hpp"
#include "core/run/stretches.hpp"
#include "core/run/throttle.hpp"

namespace foldpost::core {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kCheckpointEvery = 60s;
constexpr Duration kReportEvery = 1s;
/// How long the core may step before it looks for a command.
constexpr Duration kLongestBurst = 250ms;
constexpr std::int64_t kMaxBurstSteps = 1'000'000;

Duration steady_time() {
  return std::chrono::floor<Duration>(Steady::now().time_since_epoch());
}

class UnitRun {
 public:
  UnitRun(const RunJob& job, const Caller& caller, os::Disk& disk, const Device& device,
          PreparedUnit unit)
      : job_(job),
        caller_(caller),
        disk_(disk),
        device_(device),
        simulation_(std::move(unit.simulation)),
        bookmark_(std::move(unit.bookmark)),
        resumed_from_(std::move(unit.resumed_from)),
        step_(context().getStepCount()),
        picoseconds_(context().getTime()),
        throttle_(job.pace.value_or(Pace())),
        recorder_(job, context(), bookmark_, disk),
        stretches_(Stretches::Parts(job, device, *simulation_, recorder_, disk, bookmark_.chain),
                   resumed_from_ ? &*resumed_from_ : nullptr),
        checkpointer_(job, simulation_->active().system(), step_, device.is_gpu(), disk, recorder_,
                      caller.stop()) {}

  RunResult run() {
    RunResult result{.resumed_at = done(), .engine = device_.engine(job_.unit.precision)};
    const double start_ps = picoseconds_;
    last_checkpoint_ = Steady::now();
    note_seeds();
    report();
    result.first_step_at = steady_time();
    while (done() < job_.unit.steps && !caller_.wants_stop()) {
      follow_pace();
      const auto began = Steady::now();
      if (const Duration rest = throttle_.rest_due(); rest > Duration::zero()) {
        os::pause_for(rest, caller_.stop());
        throttle_.rested(Steady::now() - began);
      } else {
        work();
        throttle_.worked(Steady::now() - began);
      }
      const bool saved = checkpointer_.is_idle() && checkpointer_.saved_step() != reported_step_;
      if (saved || Steady::now() - last_report_ >= kReportEvery) report();
    }
    finish(result);
    result.steps = checkpointer_.saved_step() - job_.unit.first_step;
    result.energies = bookmark_.energies.value_or(Energies());
    result.seeds = bookmark_.seeds;
    result.stretch_set_ups = stretches_.time_on_set_ups();
    result.nanoseconds = (picoseconds_ - start_ps) / 1000;
    return result;
  }

 private:
  using Occasion = Checkpointer::Occasion;

  OpenMM::Context& context() { return simulation_->active().context(); }
  [[nodiscard]] std::int64_t done() const { return step_ - job_.unit.first_step; }

  Snapshot take_final_snapshot() {
    simulation_->active().wait_for_device();
    last_step_at_ = steady_time();
    return final_snapshot_.emplace(Snapshot::of(context(), groups_of(job_.unit)));
  }

  /// A GPU goes to the next unit as soon as the last state is off it.
  void finish(RunResult& result) {
    const Snapshot last = final_snapshot_ ? *final_snapshot_ : take_final_snapshot();
    result.last_step_at = last_step_at_;
    if (device_.is_gpu()) {
      result.left_device_at = steady_time();
      result.settings = simulation_->settings();
      caller_.send({.stage = CoreStage::left_device});
      simulation_.reset();
    }
    if (resumed_from_ && resumed_from_->step == step_) {
      // A device may round a state that it is given, and then it is no stretch's end.
      bookmark_.energies = energies_of(*last.state, bookmark_.start_potential);
      write_result(disk_, job_.folder, {.bookmark = bookmark_, .state = *resumed_from_});
    } else if (done() == job_.unit.steps) {
      checkpoint(last, Occasion::finished);
    } else if (!stretches_.is_exact_replay()) {
      checkpoint(last, Occasion::stopped);
    }
    wait_for_checkpoint();
    report();
    if (!device_.is_gpu()) result.left_device_at = steady_time();
  }

  void follow_pace() {
    if (const auto pace = caller_.new_pace(); pace && *pace != throttle_.pace()) {
      throttle_ = Throttle(*pace);
      speedometer_.reset();
    }
    const bool is_limited = throttle_.pace().max_temperature.has_value();
    if (is_limited && !thermometer_) thermometer_ = thermometer_of(device_.info);
    temperature_ = is_limited ? thermometer_() : std::nullopt;
    throttle_.note_temperature(temperature_);
  }

  /// The stepping thread only takes states off the device. Other threads do the rest.
  void work() {
    stretches_.prepare(step_);
    advance();
    std::optional<Snapshot> snapshot;
    const bool saves = is_checkpoint_due();
    if (done() == job_.unit.steps) {
      snapshot = take_final_snapshot();
    } else if (saves || stretches_.had_snapshot_at(step_)) {
      snapshot = Snapshot::of(context(), groups_of(job_.unit));
      stretches_.note_snapshot(step_);
    }
    if (step_ % job_.unit.frame_steps == 0) {
      recorder_.add_frame(
          snapshot ? snapshot->state
                   : std::make_shared<OpenMM::State>(context().getState(OpenMM::State::Positions)));
    }
    if (const auto every = job_.unit.globals_steps; every && step_ % *every == 0) {
      recorder_.add_globals(context());
    }
    if (const auto every = job_.unit.series_steps; every && step_ % *every == 0) {
      recorder_.add_series(context());
    }
    if (snapshot && saves && !final_snapshot_) checkpoint(*snapshot, Occasion::on_the_way);
  }

  bool is_checkpoint_due() {
    // From anywhere else, a replay could not go on as the host did.
    if (stretches_.is_exact_replay()) return stretches_.begins_at(step_);
    if (const auto every = job_.unit.checkpoint_steps) {
      return step_ % *every == 0 && !checkpointer_.is_comparing();
    }
    return Steady::now() - last_checkpoint_ >= kCheckpointEvery && checkpointer_.is_idle();
  }

  /// Steps for a moment, but never past a frame, a row, a checkpoint or the end.
  void advance() {
    const auto until_multiple = [&](std::int64_t interval) {
      return interval - (step_ % interval);
    };
    std::int64_t steps = std::min(
        {burst_, stretches_.next_stop(step_) - step_, until_multiple(job_.unit.frame_steps)});
    for (const auto& every :
         {job_.unit.checkpoint_steps, job_.unit.globals_steps, job_.unit.series_steps}) {
      if (every) steps = std::min(steps, until_multiple(*every));
    }
    const auto before = Steady::now();
    simulation_->step(steps);
    if (throttle_.pace().duty < 100) simulation_->active().wait_for_device();
    step_ += steps;
    picoseconds_ = context().getTime();
    note_seeds();
    const auto took = Steady::now() - before;
    if (took > kLongestBurst) {
      burst_ = std::max<std::int64_t>(steps / 2, 1);
    } else if (steps == burst_ && took < kLongestBurst / 2) {
      burst_ = std::min(2 * burst_, kMaxBurstSteps);
    }
  }

  void note_seeds() {
    for (const int seed : simulation_->take_new_seeds()) {
      if (bookmark_.seeds.size() == kMaxSeeds) bookmark_.seeds.erase(bookmark_.seeds.begin());
      bookmark_.seeds.push_back(seed);
    }
  }

  void checkpoint(const Snapshot& snapshot, Occasion occasion) {
    if (snapshot.state->getStepCount() != step_) {
      throw BadInput("the integrator is at step {}, but should be at step {}",
                     snapshot.state->getStepCount(), step_);
    }
    wait_for_checkpoint();
    bookmark_.energies = energies_of(*snapshot.state, bookmark_.start_potential);
    checkpointer_.begin(bookmark_, snapshot, occasion);
    last_checkpoint_ = Steady::now();
  }

  void wait_for_checkpoint() {
    while (!checkpointer_.is_idle(kReportEvery)) report();
  }

  void report() {
    last_report_ = Steady::now();
    reported_step_ = checkpointer_.saved_step();
    Progress progress{.steps = done(),
                      .checkpointed = reported_step_ - job_.unit.first_step,
                      .temperature = temperature_,
                      .cooling = throttle_.cooling()};
    if (simulation_ && simulation_->is_tuning()) progress.is_tuning = true;
    speedometer_.read(last_report_, picoseconds_, progress);
    caller_.send({.progress = progress});
  }

  const RunJob& job_;
  const Caller& caller_;
  os::Disk& disk_;
  const Device& device_;
  std::unique_ptr<TunedSimulation> simulation_;
  Bookmark bookmark_;
  std::optional<State> resumed_from_;
  std::int64_t step_;
  double picoseconds_;
  std::optional<Snapshot> final_snapshot_;
  Duration last_step_at_{};
  std::int64_t reported_step_ = 0;
  std::int64_t burst_ = 1;
  Throttle throttle_;
  Thermometer thermometer_;
  std::optional<double> temperature_;
  Speedometer speedometer_;
  Steady::time_point last_checkpoint_;
  Steady::time_point last_report_;
  Recorder recorder_;
  Stretches stretches_;
  /// Last, as its thread uses the others.
  Checkpointer checkpointer_;
};

}  // namespace

RunResult run_unit(const RunJob& job, const Caller& caller, os::Disk& disk) {
  const Device device = find_device(job.device);
  PreparedUnit unit = prepare_unit(job, device, caller, disk);
  if (device.is_gpu()) os::prefer_quick_wake_ups();
  return UnitRun(job, caller, disk, device, std::move(unit)).run();
}

}  // namespace foldpost::core
