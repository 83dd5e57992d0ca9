#pragma once

#include <atomic>
#include <future>

#include "core/run/cpu_comparison.hpp"
#include "core/run/recorder.hpp"

namespace foldpost::core {

/// All that a checkpoint needs of a device, as the device gave it.
struct Snapshot {
  static Snapshot of(const OpenMM::Context& context, int groups);

  /// With velocities and kEvidence.
  std::shared_ptr<const OpenMM::State> state;
  std::shared_ptr<const OpenMM::State> integrator;
};

/// Checks and saves checkpoints on another thread, so that the device goes on meanwhile. A state
/// that fails its checks is never saved, so a retry starts from a good one. Only the comparison
/// with the CPU is left out when it would take too long.
class Checkpointer {
 public:
  enum class Occasion : std::uint8_t { on_the_way, stopped, finished };

  /// A GPU's forces are also checked on the CPU, unless `stop` cuts that short.
  Checkpointer(const RunJob& job, std::shared_ptr<const OpenMM::System> system,
               std::int64_t start_step, bool on_gpu, os::Disk& disk, Recorder& recorder,
               std::stop_token stop);

  /// Whether the last one is done with, waiting up to `patience`. Throws what it failed with.
  bool is_idle(Duration patience = Duration::zero());
  /// Whether the one in hand may have long to wait for the CPU.
  [[nodiscard]] bool is_comparing() const { return is_comparing_; }
  /// Only when idle. Unless it is on the way, it also leaves the result's state file.
  void begin(Bookmark bookmark, Snapshot snapshot, Occasion occasion);
  /// The trajectory's step in the last one saved.
  [[nodiscard]] std::int64_t saved_step() const { return saved_step_; }

 private:
  void check(const State& state, const OpenMM::State& evidence, double start_force) const;

  const RunJob& job_;
  std::shared_ptr<const OpenMM::System> system_;
  os::Disk& disk_;
  Recorder& recorder_;
  std::stop_token stop_;
  std::int64_t saved_step_;
  std::optional<CpuComparison> comparison_;
  std::atomic<bool> is_comparing_ = false;
  std::future<std::int64_t> saving_;
};

}  // namespace foldpost::core
