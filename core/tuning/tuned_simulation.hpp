#pragma once

#include <future>

#include "core/tuning/speed_trial.hpp"
#include "core/tuning/tuner.hpp"

namespace foldpost::core {

/// How long the calling thread has had to wait for a processor, by some time.
struct Waiting {
  static Waiting now();
  /// Whether the machine has been busy since then.
  [[nodiscard]] bool was_long_since(const Waiting& earlier) const;

  Instant at;
  std::chrono::nanoseconds total{};
};

/// A unit's simulation, which moves to faster settings as it finds them. OpenMM fixes those when it
/// makes a context, so each candidate is another simulation, made while this one steps.
class TunedSimulation {
 public:
  /// With what `job.tuning_file` remembers, or else as `replayed` was run. `job` must outlive this.
  TunedSimulation(const RunJob& job, Device device, Model model, const Waiting& at_launch,
                  const Stretch* replayed);

  /// The one that has the trajectory. A step may change which.
  [[nodiscard]] Simulation& active() const { return trial_ ? trial_->active() : *kept_; }
  [[nodiscard]] GpuSettings settings() const;
  /// Whether the steps to come could be repeated, if they began in a new simulation.
  [[nodiscard]] bool can_repeat() const;
  [[nodiscard]] bool is_tuning() const;
  /// Of the simulations that have taken steps, or are about to, since the last call.
  std::vector<int> take_new_seeds() { return std::exchange(new_seeds_, {}); }
  /// Before each `step`: begins to time other settings, if that is due.
  void plan();
  void step(std::int64_t steps);
  /// Only while it `can_repeat`. The new simulation has no state yet.
  void replace(Model model, const Stretch* replayed);

 private:
  void look_for_candidate();
  void begin_trial();
  void end_trial();

  const RunJob& job_;
  Device device_;
  Waiting waiting_ = Waiting::now();
  Tuner tuner_;
  const Stretch* replayed_;
  std::unique_ptr<Simulation> kept_;
  std::vector<int> new_seeds_;
  /// After a candidate could not be made.
  Instant no_candidate_before_;
  GpuSettings candidate_settings_;
  std::future<std::unique_ptr<Simulation>> making_;
  std::unique_ptr<Simulation> candidate_;
  std::optional<SpeedTrial> trial_;
};

}  // namespace foldpost::core
