#include "work_server/projects/projects.hpp"

namespace foldpost::projects {
namespace {

using Count = std::int64_t;

/// Each run's steps, as simulated time. `sql` gives a run and its steps.
template <class... Parameters>
std::pair<double, Count> nanoseconds_and_steps(Transaction& tx, const std::vector<RunFacts>& runs,
                                               Sql sql, const Parameters&... parameters) {
  std::pair<double, Count> sums;
  for (const auto& [run, steps] : tx.rows<Count, Count>(sql, parameters...)) {
    sums.first += static_cast<double>(steps) * runs.at(run).step_size.value_or(0) / 1000;
    sums.second += steps;
  }
  return sums;
}

void add_pace(Transaction& tx, ProjectStatus& status, Time now) {
  const auto& runs = status.runs;
  const Time since = std::max(now - 24h, added_at(tx, status.id));
  const auto [recent_ns, recent_steps] =
      nanoseconds_and_steps(tx, runs,
                            "SELECT run, sum(end_step - first_step) FROM units WHERE project = $1 "
                            "AND used_at >= $2 GROUP BY run",
                            status.id, since);
  const double seconds = to_seconds(std::max<Duration>(now - since, 1s));
  if (recent_steps > 0 && !status.complete && status.settings.is_running()) {
    constexpr Duration kCentury = 36'500 * 24h;
    const double left = seconds * static_cast<double>(status.steps_total - status.steps_done) /
                        static_cast<double>(recent_steps);
    status.time_left = from_seconds(std::min(left, to_seconds(kCentury)));
  }
  if (std::ranges::none_of(runs, [](const RunFacts& run) { return run.step_size.has_value(); }))
    return;
  status.ns_per_day = recent_ns * to_seconds(24h) / seconds;
  status.ns_done =
      nanoseconds_and_steps(
          tx, runs, "SELECT run, sum(step) FROM trajectories WHERE project = $1 GROUP BY run",
          status.id)
          .first;
  status.ns_total =
      nanoseconds_and_steps(
          tx, runs, "SELECT run, sum(last_step) FROM trajectories WHERE project = $1 GROUP BY run",
          status.id)
          .first;
}

}  // namespace

ProjectStatus status(Transaction& tx, const ProjectId& id, Time now) {
  ProjectStatus status{.id = id, .settings = settings(tx, id)};
  status.name = status.settings.name;
  std::tie(status.steps_done, status.steps_total, status.trajectories, status.trajectories_complete,
           status.units_out, status.units_used, status.trajectories_stopped,
           status.trajectories_set_aside) =
      tx.rows<Count, Count, Count, Count, Count, Count, Count, Count>(R"sql(
          SELECT sum(step), sum(last_step), count(*),
            count(*) FILTER (WHERE step = last_step AND halted IS NULL), count(ticket), sum(gen),
            count(*) FILTER (WHERE halted = 'stopped'), count(*) FILTER (WHERE halted = 'set_aside')
          FROM trajectories WHERE project = $1)sql",
                                                                      id)
          .at(0);
  std::tie(status.units_failed, status.last_failure) =
      tx.rows<Count, std::optional<std::string>>(
            "SELECT units_failed, last_failure FROM projects WHERE id = $1", id)
          .at(0);
  status.complete = status.steps_done == status.steps_total;
  for (const RunSpec& spec : runs(tx, id)) status.runs.push_back(spec.facts);
  add_pace(tx, status, now);
  return status;
}

}  // namespace foldpost::projects
