#pragma once

// What each group and project is running, is owed, and should get next. Rates are in reference
// GPUs, and work in reference seconds.

#include "common/budgets/suitability.hpp"
#include "common/budgets/tree.hpp"
#include "common/budgets/usage.hpp"

namespace foldpost {

/// In the order in which they are served.
enum class Lane : std::uint8_t { debug, budgeted, unbudgeted };

struct ProjectTerms {
  ProjectId id;
  ProjectSettings settings;
  /// Of its largest run.
  std::int64_t atoms = 0;
  /// Of its smallest, for a host with nothing cached.
  UnitNeeds least_needs;
  StepCost cost;

  [[nodiscard]] double step_cost() const { return cost.of_step(atoms); }
  [[nodiscard]] std::string account_name() const {
    return settings.unbudgeted.value_or(false) ? kUnbudgetedAccount : settings.budget;
  }
};

struct ProjectBook {
  /// Trajectories, and those of them for which a unit has been asked back.
  std::int64_t ready = 0;
  std::int64_t promised = 0;
  Lane lane = Lane::budgeted;
  std::size_t account = 0;
  /// The speed of the devices that have its units.
  double rate = 0;
  double target = 0;
  /// The part of all work issued that should be its own.
  double portion = 0;
  /// How far the work issued to it is behind that portion. It holds a few units at most.
  double lag = 0;
  /// In lower case.
  std::optional<std::string> cause;
  Requirements requirements;

  ProjectTerms terms;
  /// The rate that it could use.
  double demand = 0;
  std::int64_t tickets = 0;
  double in_progress = 0;
  std::int64_t steps_in_progress = 0;
  /// Since when it has had a trajectory ready without a break.
  Time ready_since;
  Time active_at;
  /// What kept it from the last device that got nothing, unless it has had a unit since.
  std::optional<Obstacle> obstacle;
  bool cost_changed = false;
};

/// A group's own projects, or the unbudgeted ones.
struct AccountBook {
  std::string name;
  double rate = 0;
  double debug_rate = 0;
  /// With its subgroups.
  double total_rate = 0;
  double demand = 0;
  /// The rate that it should have now, with its debt counted.
  double aim = 0;
  /// Its part of the work being done.
  double owed_part = 0;
  std::optional<double> cap;
  /// The work by which it has lately passed its cap.
  double overrun = 0;
  std::optional<Time> short_since;
};

/// The devices that are online.
struct Census {
  std::int64_t devices = 0;
  double capacity = 0;
  double computing = 0;
  std::map<DeviceKind, double> capacity_by_kind;
  /// It keeps its last value while there is no device.
  double mean_speed = 1;
};

class Books {
 public:
  explicit Books(Duration window) : window_(window) { set_tree({}); }

  /// Adds any group that a project names and `tree` lacks.
  void set_tree(BudgetTree tree);
  /// New terms for a project that is here leave its cost as it is.
  ProjectBook& set_project(const ProjectTerms& terms, Time now);
  /// Null if it is not here. A project is dropped an hour after its last unit.
  ProjectBook* find(const ProjectId& id);
  ProjectBook& at(const ProjectId& id) { return projects_.at(id); }
  void set_ready(ProjectBook& project, std::int64_t ready, Time now);

  /// A negative amount takes back.
  void add_rate(ProjectBook& project, double speed);
  void add_issued(ProjectBook& project, double work);
  /// Work that was issued and not done.
  void add_returned(ProjectBook& project, double work);
  void add_usage(ProjectBook& project, Time at, const Usage& usage);
  /// For work that the plan knows nothing of, as after a restart. It leaves nobody in debt.
  void add_unplanned(const std::string& account, Time at, Usage usage);
  /// Of an earlier process. Its work in progress is taken back, as heartbeats will report it anew.
  void restore(UsageWindow window, const std::map<std::string, double>& in_progress, Time now);

  /// Books the time since the last tick, and plans anew.
  void tick(const Census& census, Time now);
  /// Plans anew if a change cannot wait for the next tick.
  void refresh(const Census& census, Time now);
  void distrust_plan() { is_stale_ = true; }

  /// Lowest for the project that is furthest under its target. `leaving` is taken off its rate.
  [[nodiscard]] double fullness(const ProjectBook& project, double leaving) const;
  /// The group whose cap keeps the project from more, once `speed` has left the project `from`.
  [[nodiscard]] const AccountBook* capped_by(const ProjectBook& project,
                                             const ProjectBook* from = nullptr,
                                             double speed = 0) const;
  /// Whether the project's groups would be at a cap even without `speed`.
  [[nodiscard]] bool is_over_cap(const ProjectBook& project, double speed) const;
  /// Whether its group has been well under its aim for `patience`.
  [[nodiscard]] bool is_short(const ProjectBook& project, Duration patience, Time now) const;
  [[nodiscard]] bool is_any_short() const { return is_any_short_; }
  [[nodiscard]] bool is_debug_waiting() const { return debug_ready_ > 0; }
  [[nodiscard]] double debug_rate() const { return debug_rate_; }

  [[nodiscard]] const BudgetTree& tree() const { return tree_; }
  /// By the places in the tree, and then the unbudgeted one.
  [[nodiscard]] const std::vector<AccountBook>& accounts() const { return accounts_; }
  /// Oldest first.
  [[nodiscard]] const std::vector<ProjectBook*>& projects() const { return listed_; }
  [[nodiscard]] const UsageWindow& window() const { return window_; }
  [[nodiscard]] std::map<std::string, double> in_progress() const;

 private:
  [[nodiscard]] std::optional<std::size_t> group_of(const ProjectBook& project) const;
  [[nodiscard]] bool is_inside(const ProjectBook& project, std::size_t group) const;
  void count_rate(const ProjectBook& project, double speed);
  void book_work(Time now);
  void book_time(const Census& census, double seconds, Time now);
  void plan(const Census& census, Time now);
  void measure_demand(const Census& census);
  void plan_projects(const std::vector<double>& targets, double capacity);

  BudgetTree tree_;
  std::vector<AccountBook> accounts_;
  std::map<ProjectId, ProjectBook> projects_;
  std::vector<ProjectBook*> listed_;
  UsageWindow window_;
  /// Since they were last booked.
  double work_issued_ = 0;
  double work_done_ = 0;
  /// The work in a usual unit, and how long that takes a usual device.
  std::optional<double> usual_unit_;
  double unit_seconds_ = 1;
  double largest_unit_ = 0;
  double debug_rate_ = 0;
  std::int64_t debug_ready_ = 0;
  bool is_any_short_ = false;
  bool is_stale_ = true;
  std::optional<Time> ticked_at_;
};

}  // namespace foldpost
