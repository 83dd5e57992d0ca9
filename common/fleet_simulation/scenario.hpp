#pragma once

#include "common/fleet_simulation/volunteers.hpp"
#include "common/protocol/budget_messages.hpp"
#include "common/protocol/project.hpp"

namespace foldpost::simulation {

struct Project {
  ProjectSettings settings;
  std::int64_t atoms = 0;
  /// What a step really costs, in reference seconds. The scheduler is not told.
  double step_cost = 0;

  /// With units that take the reference GPU `unit`, and `surprise` times the usual cost of a step.
  static Project of(ProjectSettings settings, std::int64_t atoms, Duration unit,
                    double surprise = 1) {
    const double step_cost = surprise * usual_step_cost(atoms);
    settings.steps = std::llround(to_seconds(unit) / step_cost);
    return {.settings = std::move(settings), .atoms = atoms, .step_cost = step_cost};
  }
};

/// Trajectories that join a project together.
struct Job {
  Duration submitted_at{};
  /// A place in Scenario::projects.
  std::size_t project = 0;
  std::int64_t trajectories = 0;
  /// Of each, in reference seconds.
  double work_s = 0;
  /// When its project is stopped, done or not.
  std::optional<Duration> stopped_at;
};

struct Scenario {
  std::vector<Group> groups;
  std::vector<Project> projects;
  std::vector<Job> jobs;
  std::vector<Habits> fleet;
  Duration window = 7 * 24h;
  /// Nothing is measured during the warm-up.
  Duration warm_up{};
  Duration measured{};
};

/// In reference hours. The sums include its subgroups.
struct GroupFigures {
  std::string name;
  std::int64_t depth = 0;
  double owed_h = 0;
  double delivered_h = 0;
  double starved_h = 0;
  std::int64_t jobs = 0;
  std::int64_t jobs_done = 0;
  /// From submission to the last step, of those done.
  std::optional<double> median_turnaround_h;
};

/// docs/developers/scheduling.md defines each figure.
struct Figures {
  std::int64_t hosts = 0;
  double days = 0;
  double capacity = 0;
  std::optional<double> delivered;
  std::optional<double> delivered_strict;
  std::optional<double> worst_leaf;
  double occupancy = 0;
  std::optional<double> useful;
  double unbudgeted = 0;
  std::optional<double> debug_p90_s;
  double starved_h = 0;
  double preempt_loss = 0;
  std::optional<double> cost_error;
  /// Each is followed by its subgroups.
  std::vector<GroupFigures> groups;
};

}  // namespace foldpost::simulation
