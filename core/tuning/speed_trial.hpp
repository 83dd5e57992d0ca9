#pragma once

#include <set>

#include "core/engine/simulation.hpp"

namespace foldpost::core {

/// Two simulations of one system take turns at one trajectory, and are timed. So no step is wasted.
class SpeedTrial {
 public:
  /// The trajectory is in `incumbent`. Both must outlive this.
  SpeedTrial(Simulation& incumbent, Simulation& candidate);

  /// The one that has the trajectory: once it is over, the incumbent.
  [[nodiscard]] Simulation& active() const { return *active_; }
  /// Takes up to `steps`, and says how many. Only until it is over.
  std::int64_t step(std::int64_t steps);
  [[nodiscard]] bool is_over() const;
  /// The candidate's over the incumbent's, or 0 if their forces differ.
  [[nodiscard]] double speed() const;

 private:
  using Seconds = std::chrono::duration<double>;

  void begin_turn();

  Simulation& incumbent_;
  Simulation& candidate_;
  Simulation* active_;
  bool forces_agree_ = true;
  /// The first turn settles it.
  std::optional<std::int64_t> steps_a_turn_;
  std::int64_t steps_ = 0;
  Seconds time_{};
  Seconds candidates_time_{};
  /// The candidate's speed in each round.
  std::multiset<double> ratios_;
};

}  // namespace foldpost::core
