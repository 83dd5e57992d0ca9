#pragma once

#include <queue>

#include "common/budgets/scheduler.hpp"
#include "common/fleet_simulation/reckoning.hpp"

namespace foldpost::simulation {

/// Another way to choose a project, for comparison. Null leaves the device idle.
using Rival = std::function<ProjectBook*(const Scheduler&)>;

/// A unit in a host's hands.
struct Assignment {
  Ticket ticket;
  std::size_t project = 0;
  std::size_t trajectory = 0;
  /// Its group's, in the reckoning.
  std::size_t place = 0;
  double step_cost = 0;
};

/// A work server with its trajectories in memory: the production scheduler, and a stand-in for the
/// tables around it. Verdicts take no time.
class Origin {
 public:
  /// With a rival, no unit is asked back for other work.
  Origin(const Scenario& scenario, Reckoning& reckoning, Rival rival);

  /// Submits and stops the jobs, and times out the units, that are due by `now`.
  void catch_up(Time now);
  [[nodiscard]] Time next_due() const;
  void tick(Time now) { scheduler_.tick(now); }

  std::optional<Assignment> issue(const PublicKey& host, Time now);
  HeartbeatReply beat(const Assignment& unit, std::int64_t steps, Time now);
  [[nodiscard]] bool is_superseded(const Assignment& unit) const;
  /// `work` is the true worth of its steps, as far as they were measured. False if none count.
  bool take_result(const Assignment& unit, std::int64_t steps, double work, Time now);
  /// Tells the reckoning of every job.
  void conclude(Time now);

 private:
  struct Trajectory {
    std::size_t job = 0;
    std::int64_t gen = 0;
    std::int64_t step = 0;
    std::int64_t last_step = 0;
    std::optional<TicketId> holder;
  };
  struct Running {
    const Project* project = nullptr;
    ProjectTerms terms;
    std::size_t place = 0;
    /// The step and the place of each, so that the one that lags most is first.
    std::set<std::pair<std::int64_t, std::size_t>> ready;
    bool is_stopped = false;
  };
  struct Progress {
    std::int64_t unfinished = 0;
    std::optional<Time> first_ticket_at;
    std::optional<Time> done_at;
  };
  struct Due {
    enum class Kind : std::uint8_t { submit, stop, timeout };
    Time at;
    Kind kind = Kind::submit;
    /// A job, or for a timeout a trajectory.
    std::size_t subject = 0;
    TicketId ticket;

    auto operator<=>(const Due&) const = default;
  };

  ProjectBook& book_of(Running& project, Time now);
  Running& project_of(std::size_t trajectory);
  void submit(std::size_t job, Time now);
  /// Changes a trajectory, and keeps every count true.
  void update(std::size_t trajectory, const Trajectory& changed, Time now);

  const Scenario& scenario_;
  Reckoning& reckoning_;
  Rival rival_;
  Scheduler scheduler_;
  std::vector<Running> projects_;
  std::map<ProjectId, std::size_t> places_;
  std::vector<Trajectory> trajectories_;
  std::vector<Progress> jobs_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::uint64_t tickets_ = 0;
};

/// Distinct ids that a seed replays.
template <AnyId T>
T numbered(std::uint64_t number) {
  return T::from_bytes(fmt::format("{:0{}x}", number, T::kSize));
}

}  // namespace foldpost::simulation
