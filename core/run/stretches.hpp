#pragma once

#include "core/run/recorder.hpp"
#include "core/tuning/tuned_simulation.hpp"

namespace foldpost::core {

/// The one that has the step after `step`. Null unless the unit is an exact replay.
const Stretch* replayed_at(const Unit& unit, std::int64_t step);
/// A fresh one for null.
int seed_for(const Stretch* replayed);

/// Divides a unit into stretches and writes their Chain or, for a replay, follows those of its
/// ticket. Only a new context resets OpenMM's random numbers, its barostats and its order of atoms,
/// so each stretch that can be repeated has its own.
class Stretches {
 public:
  struct Parts {
    const RunJob& job;
    const Device& device;
    TunedSimulation& simulation;
    Recorder& recorder;
    os::Disk& disk;
    /// The bookmark's.
    std::optional<Chain>& chain;
  };

  /// The simulation is new, at the unit's start or at `resumed_from`, which must outlive this.
  Stretches(const Parts& parts, const State* resumed_from);

  /// Before every burst of steps. It may replace the simulation.
  void prepare(std::int64_t step);
  /// How far a burst may go.
  [[nodiscard]] std::int64_t next_stop(std::int64_t step) const;
  /// The forces have been computed, apart from a step.
  void note_snapshot(std::int64_t step);

  [[nodiscard]] bool is_exact_replay() const { return replayed_ != nullptr; }
  /// Whether the replayed host took a snapshot there.
  [[nodiscard]] bool had_snapshot_at(std::int64_t step) const;
  /// Whether a replay could be taken up from there.
  [[nodiscard]] bool begins_at(std::int64_t step) const;
  [[nodiscard]] Duration time_on_set_ups() const {
    return std::chrono::ceil<Duration>(all_set_ups_);
  }

 private:
  using Steady = std::chrono::steady_clock;

  [[nodiscard]] bool is_new_one_due(std::int64_t step) const;
  void replace_simulation(const State& state);
  /// `start` is null for the unit's own.
  void add(std::int64_t step, const State* start);
  void load_next_model(std::int64_t step);

  Parts parts_;
  const State* resumed_from_;
  const Stretch* replayed_;
  bool has_stepped_ = false;
  /// Read while the device works.
  std::future<Model> next_model_;
  Steady::time_point began_ = Steady::now();
  Steady::duration last_set_up_{};
  Steady::duration all_set_ups_{};
};

}  // namespace foldpost::core
