#pragma once

#include <future>

#include "core/checkpoint.hpp"
#include "core/forces.hpp"

namespace foldpost::core {

/// Checks and saves checkpoints on another thread, so that the device goes on meanwhile. A state
/// that fails its checks is never saved, so a retry starts from a good one.
class Checkpointer {
 public:
  /// A GPU's forces are checked on the CPU. `sync_outputs` makes what a checkpoint counts durable.
  Checkpointer(const RunJob& job, const OpenMM::System& system, std::int64_t start_step,
               bool on_gpu, os::Disk& disk, std::function<void()> sync_outputs);

  /// Whether the last one is done with, waiting up to `patience`. Throws what it failed with.
  bool is_idle(Duration patience = Duration::zero());
  /// Only when idle. `evidence` is the same state, with kEvidence.
  void begin(Checkpoint checkpoint, OpenMM::State evidence, std::int64_t step, bool is_last);
  /// The trajectory's step in the last one saved.
  [[nodiscard]] std::int64_t saved_step() const { return saved_step_; }

 private:
  using Steady = std::chrono::steady_clock;

  void check_forces(const OpenMM::State& evidence, double max_force, bool is_last);

  const RunJob& job_;
  const OpenMM::System& system_;
  os::Disk& disk_;
  std::function<void()> sync_outputs_;
  std::int64_t saved_step_;
  Steady::time_point next_comparison_;
  std::shared_future<std::shared_ptr<Witness>> witness_;
  std::future<std::int64_t> saving_;
};

}  // namespace foldpost::core
