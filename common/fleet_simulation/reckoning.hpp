#pragma once

// Judges a simulation from what really happened in it. It shares no code with the scheduler, and
// reads none of its books.

#include "common/fleet_simulation/scenario.hpp"

namespace foldpost::simulation {

class Reckoning {
 public:
  /// What is true just now of one group's own projects.
  struct Standing {
    /// The speed of the hosts that are computing its units.
    double computing = 0;
    std::int64_t ready = 0;
    /// Wherever they are, even on a host that is switched off.
    std::int64_t out = 0;
  };

  explicit Reckoning(const Scenario& scenario);

  /// Unbudgeted work has a place of its own, after the groups'.
  [[nodiscard]] std::size_t place_of(const ProjectSettings& project) const;
  Standing& standing(std::size_t place) { return accounts_[place].standing; }
  /// The seconds between the two times that fall after the warm-up.
  [[nodiscard]] double measured_seconds(Duration from, Duration until) const;

  /// Negative as a host leaves.
  void note_online(double speed, Duration now);
  void note_computed(double work) { computed_ += work; }
  void note_accepted(std::size_t place, double work, bool is_useful);
  void note_preempt_loss(double work) { preempt_loss_ += work; }
  void note_debug_wait(Duration wait) { debug_waits_s_.push_back(to_seconds(wait)); }
  void note_job(std::size_t place, std::optional<Duration> turnaround);
  /// `factor` is the scheduler's cost of a step over the true one.
  void note_charge(double work, double factor);
  /// Takes the standings to hold for the next `length`.
  void sample(Duration length);

  Figures conclude();

 private:
  struct Account {
    Group group;
    std::vector<std::size_t> children;
    Standing standing;
    double owed = 0;
    double owed_strict = 0;
    double delivered = 0;
    Duration starving{};
    Duration longest_starved{};
    std::int64_t jobs = 0;
    std::vector<double> turnarounds_h;
  };
  struct Want {
    double shares = 1;
    double least = 0;
    double most = 0;
  };

  static std::vector<double> divide(double amount, const std::vector<Want>& wants);
  void list(std::size_t place, std::int64_t depth, std::vector<GroupFigures>& rows) const;
  Want gather(std::size_t place, const std::vector<double>& demand, std::vector<Want>& wants) const;
  [[nodiscard]] std::vector<double> owed_rates(const std::vector<double>& demand) const;

  Duration warm_up_;
  Duration end_;
  std::int64_t hosts_;
  /// The last is the root of the tree, and holds the unbudgeted work.
  std::vector<Account> accounts_;
  std::int64_t hosts_online_ = 0;
  double online_ = 0;
  Duration online_since_{};
  double capacity_ = 0;
  double computed_ = 0;
  double accepted_ = 0;
  double useful_ = 0;
  double preempt_loss_ = 0;
  std::vector<double> debug_waits_s_;
  /// Weighted by work: the total, and the sums of the factor's logarithm and of its square.
  std::array<double, 3> charge_moments_{};
};

}  // namespace foldpost::simulation
