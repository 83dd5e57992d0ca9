#include "core/tuning/tuned_simulation.hpp"

#include <openmm/NonbondedForce.h>
#include <spdlog/spdlog.h>

#include "common/os/clock.hpp"
#include "common/os/disk.hpp"
#include "common/os/processors.hpp"
#include "core/devices/gpu_memory.hpp"
#include "core/engine/background.hpp"
#include "core/engine/diagnosis.hpp"

namespace foldpost::core {
namespace {

constexpr Duration kLookEvery = 1s;
constexpr Duration kRetryCandidateAfter = 10min;
/// Of the time.
constexpr double kLongWait = 0.1;

bool has_pme(const OpenMM::System& system) {
  using OpenMM::NonbondedForce;
  for (int index = 0; index < system.getNumForces(); ++index) {
    const auto* force = dynamic_cast<const NonbondedForce*>(&system.getForce(index));
    if (force != nullptr && force->getNonbondedMethod() >= NonbondedForce::PME) return true;
  }
  return false;
}

GpuSettings open_settings(const RunJob& job, const Device& device, const Model& model) {
  if (!job.tuning_file || job.unit.replay || job.unit.must_repeat ||
      has_hidden_memory(*model.integrator))
    return {};
  GpuSettings open{.spin = device.has_property(kBlockingProperty),
                   .pme_stream = device.has_property(kNoPmeStreamProperty) &&
                                 has_pme(*model.system) &&
                                 !job.unit.disable_pme_stream.value_or(false)};
  if (job.keeps_chain() && device.is_gpu() && device.has_property(kRepeatProperty))
    open.repeats = true;
  return open;
}

Tuning remembered_tuning(const RunJob& job) {
  return job.tuning_file.and_then(os::try_read_json<Tuning>).value_or(Tuning());
}

}  // namespace

Waiting Waiting::now() {
  return {.at = os::real_clock().steady(), .total = os::time_kept_waiting()};
}

bool Waiting::was_long_since(const Waiting& earlier) const {
  return total - earlier.total > kLongWait * std::max(at - earlier.at, kLookEvery);
}

TunedSimulation::TunedSimulation(const RunJob& job, Device device, Model model,
                                 const Waiting& at_launch, const Stretch* replayed)
    : job_(job),
      device_(std::move(device)),
      tuner_(remembered_tuning(job), open_settings(job, device_, model), waiting_.at,
             waiting_.was_long_since(at_launch)),
      replayed_(replayed),
      kept_(std::make_unique<Simulation>(std::move(model), device_,
                                         device_.properties(job.unit.precision, settings()))),
      new_seeds_{kept_->seed()} {}

GpuSettings TunedSimulation::settings() const {
  if (replayed_ != nullptr)
    return {.pme_stream = replayed_->pme_stream.value_or(false), .repeats = true};
  GpuSettings chosen = tuner_.settings();
  if (job_.keeps_chain() && !tuner_.open().repeats) chosen.repeats = true;
  return chosen;
}

bool TunedSimulation::can_repeat() const {
  return settings().repeats && !making_.valid() && !trial_;
}

void TunedSimulation::replace(Model model, const Stretch* replayed) {
  replayed_ = replayed;
  kept_.reset();  // A GPU may have no room for both.
  kept_ = std::make_unique<Simulation>(std::move(model), device_,
                                       device_.properties(job_.unit.precision, settings()));
  new_seeds_.push_back(kept_->seed());
}

bool TunedSimulation::is_tuning() const {
  const Instant now = os::real_clock().steady();
  return making_.valid() || trial_ ||
         (now >= no_candidate_before_ && tuner_.next_candidate(now, false));
}

void TunedSimulation::plan() {
  if (making_.valid()) {
    if (is_ready(making_)) begin_trial();
  } else if (!trial_ && os::real_clock().steady() - waiting_.at >= kLookEvery) {
    look_for_candidate();
  }
}

void TunedSimulation::step(std::int64_t steps) {
  while (trial_ && (trial_->is_over() || steps > 0)) {
    if (trial_->is_over()) {
      end_trial();
    } else {
      steps -= trial_->step(steps);
    }
  }
  if (steps > 0) kept_->step(steps);
}

void TunedSimulation::look_for_candidate() {
  const Waiting earlier = std::exchange(waiting_, Waiting::now());
  const auto candidate = tuner_.next_candidate(waiting_.at, waiting_.was_long_since(earlier));
  if (!candidate || waiting_.at < no_candidate_before_) return;
  candidate_settings_ = *candidate;
  // This reseeds the generator that barostats share, which changes no statistics.
  making_ = in_background(
      [inputs = job_.inputs, device = device_, atoms = kept_->system()->getNumParticles(),
       properties = device_.properties(job_.unit.precision, candidate), place = kept_->place()] {
        if (!has_room_for_another(device.info, atoms)) throw Error("the GPU has no room for them");
        auto simulation = std::make_unique<Simulation>(load_model(inputs), device, properties);
        simulation->go_to(place);
        simulation->compile_kernels();
        return simulation;
      });
}

void TunedSimulation::begin_trial() {
  try {
    candidate_ = making_.get();
    trial_.emplace(*kept_, *candidate_);
  } catch (const std::exception& failure) {
    spdlog::info("other settings cannot be timed for now: {}", diagnose(failure.what()));
    no_candidate_before_ = os::real_clock().steady() + kRetryCandidateAfter;
    candidate_.reset();
    return;
  }
  new_seeds_.push_back(candidate_->seed());
  waiting_ = Waiting::now();
}

void TunedSimulation::end_trial() {
  const double speed = trial_ ? trial_->speed() : 0;
  trial_.reset();
  const Waiting earlier = std::exchange(waiting_, Waiting::now());
  const bool was_busy = waiting_.was_long_since(earlier);
  const GpuSettings before = tuner_.settings();
  if (tuner_.judge(candidate_settings_, speed, waiting_.at, was_busy)) {
    candidate_->go_to(kept_->place());
    std::swap(kept_, candidate_);
  }
  spdlog::info("{} has {:.3f} times the speed of {}{}; going on with the {}",
               candidate_settings_.describe(), speed, before.describe(),
               was_busy ? " on a busy machine" : "",
               tuner_.settings() == before ? "latter" : "former");
  // Nobody asks how this went: without the file, the next unit is only timed again.
  in_background([loser = std::move(candidate_), file = job_.tuning_file.value_or(""),
                 known = tuner_.known()]() mutable {
    const auto freed_here = std::move(loser);
    os::real_disk().replace(file, encode(known));
  });
}

}  // namespace foldpost::core
