#include "core/run_unit.hpp"

#include <cmath>
#include <numeric>

#include "common/base/compress.hpp"
#include "common/science/sanity.hpp"
#include "core/checkpoint.hpp"
#include "core/frames.hpp"
#include "core/openmm_state.hpp"
#include "core/simulation.hpp"

namespace foldpost::core {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kCheckpointEvery = 60s;
constexpr Duration kReportEvery = 1s;
/// How long the core may step before it looks for a command.
constexpr Duration kLongestBurst = 250ms;
constexpr std::int64_t kMaxBurstSteps = 1'000'000;

std::vector<int> frame_atoms(const NamedFiles& inputs, int atoms) {
  if (const auto list = inputs.find(file_name::kFrameAtoms); list != inputs.end()) {
    return decode<std::vector<int>>(
        decompress(os::read_file(list->second, kMaxInputBytes), kMaxInputBytes));
  }
  std::vector<int> all(atoms);
  std::ranges::iota(all, 0);
  return all;
}

class UnitRun {
 public:
  UnitRun(const RunJob& job, const Caller& caller, os::Disk& disk)
      : job_(job),
        caller_(caller),
        disk_(disk),
        device_(find_device(job.device)),
        simulation_(job.inputs, device_, job.unit.precision, seed_),
        frame_atoms_(frame_atoms(job.inputs, simulation_.system().getNumParticles())),
        frames_(disk.open(job.folder / file_name::kFrames, os::Readers::anyone)) {}

  RunResult run() {
    start_or_resume();
    const std::int64_t resumed_at = done();
    report();
    while (done() < job_.unit.steps && !caller_.wants_stop()) {
      advance();
      if (step_ % job_.unit.frame_steps == 0) write_frame();
      const bool checkpoint_due = job_.unit.checkpoint_steps
                                      ? step_ % *job_.unit.checkpoint_steps == 0
                                      : Steady::now() - last_checkpoint_ >= kCheckpointEvery;
      if (checkpoint_due && done() < job_.unit.steps) checkpoint();
      if (checkpoint_due || Steady::now() - last_report_ >= kReportEvery) report();
    }
    disk_.replace(job_.folder / file_name::kState, encode_state(checkpoint()));
    report();
    return {.steps = done(),
            .resumed_at = resumed_at,
            .energies = energies(),
            .seeds = bookmark_.seeds,
            .engine = device_.engine(job_.unit.precision)};
  }

 private:
  OpenMM::Context& context() { return simulation_.context(); }
  [[nodiscard]] std::int64_t done() const { return step_ - job_.unit.first_step; }

  void start_or_resume() {
    const std::int64_t frame_bytes = os::size_or_zero(job_.folder / file_name::kFrames);
    if (const auto saved = load_checkpoint(disk_, job_.folder, frame_bytes)) {
      bookmark_ = saved->bookmark;
      context().setState(to_openmm(saved->state));
    } else {
      context().setState(to_openmm(read_state(job_.inputs.at(file_name::kState))));
      if (const auto kelvin = job_.unit.draw_velocities_at) {
        // Not the integrator's seed, or its first noise would repeat these velocities.
        context().setVelocitiesToTemperature(*kelvin, fresh_seed());
      }
      bookmark_.start_potential = energies().potential;
    }
    frames_->truncate(bookmark_.frame_bytes);
    if (bookmark_.seeds.size() == kMaxSeeds) bookmark_.seeds.erase(bookmark_.seeds.begin());
    bookmark_.seeds.push_back(seed_);
    step_ = context().getStepCount();
    checkpointed_ = done();
    start_time_ps_ = context().getTime();
    started_ = last_checkpoint_ = Steady::now();
  }

  /// Steps for a moment, but never past a frame, a checkpoint or the end.
  void advance() {
    const auto until_multiple = [&](std::int64_t interval) {
      return interval - (step_ % interval);
    };
    std::int64_t steps =
        std::min({burst_, job_.unit.steps - done(), until_multiple(job_.unit.frame_steps)});
    if (const auto every = job_.unit.checkpoint_steps) {
      steps = std::min(steps, until_multiple(*every));
    }
    const auto before = Steady::now();
    simulation_.step(steps);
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
    const std::string frame = encode_frame(context().getState(OpenMM::State::Positions, periodic),
                                           frame_atoms_, periodic, job_.folder / "frame.new");
    frames_->append(frame);
    bookmark_.frame_bytes += std::ssize(frame);
  }

  /// A state that fails its checks is never saved, so a retry starts from a good one.
  State checkpoint() {
    Checkpoint now{.bookmark = bookmark_, .state = capture_state(context())};
    check_state(now.state, step_, job_.limits);
    frames_->sync();
    save_checkpoint(disk_, job_.folder, now);
    checkpointed_ = done();
    last_checkpoint_ = Steady::now();
    return std::move(now.state);
  }

  Energies energies() {
    const OpenMM::State state = context().getState(OpenMM::State::Energy);
    if (!std::isfinite(state.getPotentialEnergy() + state.getKineticEnergy())) {
      throw BadInput("the energy is not finite");
    }
    return {.start_potential = bookmark_.start_potential,
            .potential = state.getPotentialEnergy(),
            .kinetic = state.getKineticEnergy()};
  }

  void report() {
    last_report_ = Steady::now();
    const std::chrono::duration<double, std::chrono::days::period> days = last_report_ - started_;
    const double nanoseconds = (context().getTime() - start_time_ps_) / 1000;
    caller_.send(
        {.progress = Progress{.steps = done(),
                              .checkpointed = checkpointed_,
                              .ns_per_day = nanoseconds > 0 ? nanoseconds / days.count() : 0}});
  }

  const RunJob& job_;
  const Caller& caller_;
  os::Disk& disk_;
  Device device_;
  int seed_ = fresh_seed();
  Simulation simulation_;
  std::vector<int> frame_atoms_;
  std::unique_ptr<os::AppendFile> frames_;
  Bookmark bookmark_;
  std::int64_t step_ = 0;
  std::int64_t checkpointed_ = 0;
  std::int64_t burst_ = 1;
  double start_time_ps_ = 0;
  Steady::time_point started_;
  Steady::time_point last_checkpoint_;
  Steady::time_point last_report_;
};

}  // namespace

RunResult run_unit(const RunJob& job, const Caller& caller, os::Disk& disk) {
  return UnitRun(job, caller, disk).run();
}

}  // namespace foldpost::core
