#pragma once

// Timing units as a client runs them, beside plain OpenMM. The GPU benchmark uses these too.

#include "common/runner/trial.hpp"

namespace foldpost {

struct SpeedRatios {
  /// Medians.
  double ratio = 0;
  double ns_per_day = 0;
  double baseline_ns_per_day = 0;
  /// Of each round.
  std::vector<double> ratios;
};

/// One system on one device.
class TimedSystem {
 public:
  /// `hooks` has a kernel cache, which keeps the tuning too. `kind` is the self-test's.
  TimedSystem(const fs::path& project, const DeviceInfo& device, CoreHooks hooks,
              std::optional<Hash> kind);

  Trial& trial() { return trial_; }
  [[nodiscard]] const CoreHooks& hooks() const { return hooks_; }
  /// Runs a unit until it has found its settings, which later ones start with. It gives the speed
  /// by which lengths become steps, so it comes first.
  std::optional<GpuSettings> tune();
  [[nodiscard]] const std::optional<Hash>& kind() const { return kind_; }
  [[nodiscard]] std::int64_t steps_lasting(Duration length) const;
  /// With frames as far apart as a project's usual ones, and in one stretch.
  RunJob unit(std::int64_t steps);

  /// With OpenMM's default properties.
  [[nodiscard]] BareLoopJob bare_loop(Duration length) const;
  /// As a scientist would run it: with no sandbox, and any number of threads.
  [[nodiscard]] BareLoop run(const BareLoopJob& job) const;
  /// A unit's speed over a bare loop's, which runs before and after each.
  SpeedRatios compare_with_baseline(int rounds, Duration length);
  /// While another program keeps each processor busy, at normal priority.
  RunResult run_on_busy_machine(Duration length);

 private:
  Trial trial_;
  std::string device_;
  std::string precision_;
  CoreHooks hooks_;
  fs::path tuning_file_;
  std::optional<Hash> kind_;
  double steps_per_second_ = 0;
};

/// Runs the units on one device, each set up while the one before runs. Gives the seconds from each
/// one's last step to the next one's first.
std::vector<double> gaps_between(const std::vector<RunJob>& units, const CoreHooks& hooks);

double median_of(std::vector<double> numbers);

}  // namespace foldpost
