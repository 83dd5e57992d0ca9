#include "core/tuning/speed_trial.hpp"

#include <spdlog/spdlog.h>

#include "common/science/sanity.hpp"
#include "core/engine/forces.hpp"

namespace foldpost::core {
namespace {

/// The outcome is remembered, and may turn on 1%. One that is plain takes fewer rounds.
constexpr std::size_t kMostRounds = 11;
constexpr std::size_t kFewestRounds = 3;
constexpr double kPlainRatio = 1.1;
constexpr Duration kShortestTurn = 400ms;
/// OpenMM sorts a GPU's atoms this often, so a turn of fewer steps is not typical.
constexpr std::int64_t kSortingSteps = 250;
/// In kJ/mol/nm. The same kernels in the same precision differ far less than two platforms.
constexpr double kMaxRmseOnOneDevice = kMaxForceRmse / 10;

}  // namespace

SpeedTrial::SpeedTrial(Simulation& incumbent, Simulation& candidate)
    : incumbent_(incumbent), candidate_(candidate), active_(&incumbent) {
  begin_turn();
}

void SpeedTrial::begin_turn() {
  steps_ = 0;
  time_ = {};
  if (active_ == &candidate_) {
    incumbent_.go_to(candidate_.place());
    active_ = &incumbent_;
    return;
  }
  // Both, so that they round the positions alike.
  const Simulation::Place place = incumbent_.place();
  candidate_.go_to(place);
  incumbent_.go_to(place);
  constexpr int kCompared = OpenMM::State::Forces | OpenMM::State::Energy;
  const Comparison found =
      compare_forces(*incumbent_.system(), candidate_.context().getState(kCompared),
                     incumbent_.context().getState(kCompared));
  forces_agree_ =
      found.force_rmse <= kMaxRmseOnOneDevice && std::abs(found.energy - found.baseline_energy) <=
                                                     max_energy_difference(found.baseline_energy);
  if (forces_agree_) {
    active_ = &candidate_;
  } else {
    spdlog::warn("a setting changes the forces by {:.3g} kJ/mol/nm, so it is not used",
                 found.force_rmse);
  }
}

std::int64_t SpeedTrial::step(std::int64_t steps) {
  const std::int64_t interval = steps_a_turn_.value_or(kSortingSteps);
  steps = std::min(steps, interval - (steps_ % interval));
  const auto began = std::chrono::steady_clock::now();
  active_->step(steps);
  active_->wait_for_device();
  time_ += std::chrono::steady_clock::now() - began;
  steps_ += steps;
  if (steps_ % interval == 0 && (steps_a_turn_ || time_ >= kShortestTurn)) {
    steps_a_turn_ = steps_;
    if (active_ == &candidate_) {
      candidates_time_ = time_;
    } else {
      ratios_.insert(time_ / candidates_time_);
    }
    if (!is_over()) begin_turn();
  }
  return steps;
}

bool SpeedTrial::is_over() const {
  if (!forces_agree_ || ratios_.size() == kMostRounds) return true;
  return ratios_.size() >= kFewestRounds &&
         (*ratios_.begin() > kPlainRatio || *ratios_.rbegin() < 1 / kPlainRatio);
}

double SpeedTrial::speed() const {
  return forces_agree_ ? *std::next(ratios_.begin(), std::ssize(ratios_) / 2) : 0;
}

}  // namespace foldpost::core
