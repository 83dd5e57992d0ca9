#include "core/run_unit.hpp"

#include <sys/mman.h>
#include <ranges>

#include <cmath>

#include "core/checkpointer.hpp"
#include "core/frames.hpp"
#include "core/openmm_state.hpp"
#include "core/simulation.hpp"
#include "core/speedometer.hpp"
#include "core/thermometer.hpp"
#include "core/throttle.hpp"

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
  UnitRun(const RunJob& job, const Caller& caller, os::Disk& disk)
      : job_(job),
        caller_(caller),
        disk_(disk),
        device_(find_device(job.device)),
        simulation_(job.inputs, device_, job.unit.precision, seed_),
        frame_atoms_(read_frame_atoms(job.inputs, simulation_.system().getNumParticles())),
        frames_(disk.open(job.folder / file_name::kFrames, os::Readers::anyone)),
        globals_(job.unit.globals_steps
                     ? disk.open(job.folder / file_name::kGlobals, os::Readers::anyone)
                     : nullptr),
        throttle_(job.pace.value_or(Pace())),
        checkpointer_(job, simulation_.system(), start_or_resume(), device_.is_gpu(), disk,
                      [this] { sync_outputs(); }) {}

  RunResult run() {
    RunResult result{.resumed_at = done(), .engine = device_.engine(job_.unit.precision)};
    const double start_ps = context().getTime();
    last_checkpoint_ = Steady::now();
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
    simulation_.wait_for_device();
    result.last_step_at = steady_time();
    const std::string state = encode_state(checkpoint());
    wait_for_checkpoint();
    disk_.replace(job_.folder / file_name::kState, state);
    report();
    result.saved_at = steady_time();
    result.steps = done();
    result.energies = bookmark_.energies.value_or(Energies());
    result.seeds = bookmark_.seeds;
    result.nanoseconds = (context().getTime() - start_ps) / 1000;
    return result;
  }

 private:
  OpenMM::Context& context() { return simulation_.context(); }
  [[nodiscard]] std::int64_t done() const { return step_ - job_.unit.first_step; }

  /// Gives the step.
  std::int64_t start_or_resume() {
    const auto saved = load_checkpoint(disk_, job_.folder);
    saved ? context().setState(to_openmm(saved->state)) : simulation_.start(job_.unit, job_.inputs);
    const OpenMM::State start = context().getState(kEvidence);
    bookmark_ = saved ? saved->bookmark : Bookmark{.start_potential = energies_of(start).potential};
    if (!bookmark_.start_force) bookmark_.start_force = largest_force(simulation_.system(), start);
    bookmark_.engine = device_.engine(job_.unit.precision);
    frames_->truncate(bookmark_.frame_bytes);
    if (globals_)
      globals_->truncate(bookmark_.globals_bytes.emplace(bookmark_.globals_bytes.value_or(0)));
    if (bookmark_.seeds.size() == kMaxSeeds) bookmark_.seeds.erase(bookmark_.seeds.begin());
    bookmark_.seeds.push_back(seed_);
    step_ = context().getStepCount();
    return step_;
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

  void work() {
    advance();
    if (step_ % job_.unit.frame_steps == 0) write_frame();
    if (const auto every = job_.unit.globals_steps; every && step_ % *every == 0) write_globals();
    const bool checkpoint_due =
        job_.unit.checkpoint_steps
            ? step_ % *job_.unit.checkpoint_steps == 0
            : Steady::now() - last_checkpoint_ >= kCheckpointEvery && checkpointer_.is_idle();
    if (checkpoint_due && done() < job_.unit.steps) checkpoint();
  }

  /// Steps for a moment, but never past a frame, a row of globals, a checkpoint or the end.
  void advance() {
    const auto until_multiple = [&](std::int64_t interval) {
      return interval - (step_ % interval);
    };
    std::int64_t steps =
        std::min({burst_, job_.unit.steps - done(), until_multiple(job_.unit.frame_steps)});
    for (const auto& every : {job_.unit.checkpoint_steps, job_.unit.globals_steps}) {
      if (every) steps = std::min(steps, until_multiple(*every));
    }
    const auto before = Steady::now();
    simulation_.step(steps);
    if (throttle_.pace().duty < 100) simulation_.wait_for_device();
    step_ += steps;
    const auto took = Steady::now() - before;
    if (took > kLongestBurst) {
      burst_ = std::max<std::int64_t>(steps / 2, 1);
    } else if (steps == burst_ && took < kLongestBurst / 2) {
      burst_ = std::min(2 * burst_, kMaxBurstSteps);
    }
  }

  void write_frame() {
    const bool periodic = simulation_.system().usesPeriodicBoundaryConditions();
    const std::string frame =
        encode_frame(context().getState(OpenMM::State::Positions, periodic), frame_atoms_, periodic,
                     fmt::format("/proc/self/fd/{}", frame_scratch_.get()));
    frames_->append(frame);
    bookmark_.frame_bytes += std::ssize(frame);
  }

  void write_globals() {
    std::vector<double> row{context().getTime()};
    row.append_range(std::views::values(globals_of(context().getIntegrator())));
    const std::string_view bytes(reinterpret_cast<const char*>(row.data()),
                                 row.size() * sizeof(double));
    globals_->append(bytes);
    bookmark_.globals_bytes = bookmark_.globals_bytes.value_or(0) + std::ssize(bytes);
  }

  void sync_outputs() {
    frames_->sync();
    if (globals_) globals_->sync();
  }

  State checkpoint() {
    wait_for_checkpoint();
    OpenMM::State evidence = context().getState(kEvidence);
    bookmark_.energies = energies_of(evidence);
    State state = capture_state(context());
    checkpointer_.begin({.bookmark = bookmark_, .state = state}, std::move(evidence), step_,
                        done() == job_.unit.steps);
    last_checkpoint_ = Steady::now();
    return state;
  }

  void wait_for_checkpoint() {
    while (!checkpointer_.is_idle(kReportEvery)) report();
  }

  [[nodiscard]] Energies energies_of(const OpenMM::State& state) const {
    if (!std::isfinite(state.getPotentialEnergy() + state.getKineticEnergy())) {
      throw BadInput("the energy is not finite");
    }
    return {.start_potential = bookmark_.start_potential,
            .potential = state.getPotentialEnergy(),
            .kinetic = state.getKineticEnergy()};
  }

  void report() {
    last_report_ = Steady::now();
    reported_step_ = checkpointer_.saved_step();
    Progress progress{.steps = done(),
                      .checkpointed = reported_step_ - job_.unit.first_step,
                      .temperature = temperature_,
                      .cooling = throttle_.cooling()};
    speedometer_.read(last_report_, context().getTime(), progress);
    caller_.send({.progress = progress});
  }

  const RunJob& job_;
  const Caller& caller_;
  os::Disk& disk_;
  Device device_;
  int seed_ = fresh_seed();
  Simulation simulation_;
  std::vector<int> frame_atoms_;
  std::unique_ptr<os::AppendFile> frames_;
  std::unique_ptr<os::AppendFile> globals_;
  /// In memory, since the XTC library does not tell when a disk is full.
  os::Descriptor frame_scratch_{::memfd_create("frame", MFD_CLOEXEC)};
  Bookmark bookmark_;
  std::int64_t step_ = 0;
  std::int64_t reported_step_ = 0;
  std::int64_t burst_ = 1;
  Throttle throttle_;
  Thermometer thermometer_;
  std::optional<double> temperature_;
  Speedometer speedometer_;
  Steady::time_point last_checkpoint_;
  Steady::time_point last_report_;
  /// Last, as its thread uses the others.
  Checkpointer checkpointer_;
};

}  // namespace

RunResult run_unit(const RunJob& job, const Caller& caller, os::Disk& disk) {
  return UnitRun(job, caller, disk).run();
}

}  // namespace foldpost::core
