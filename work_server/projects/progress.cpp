#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/projects/verified_units.hpp"

namespace foldpost::projects {

ProjectStatus status(Transaction& tx, const ProjectId& id, Time now) {
  ProjectStatus status{.id = id, .settings = settings(tx, id)};
  status.name = status.settings.name;
  status.units_verified = verified_units::count(tx, id);
  std::tie(status.units_failed, status.last_failure) = failures(tx, id);
  for (const RunSpec& spec : runs(tx, id)) status.runs.push_back(spec.facts);

  const Time since = std::max(now - 24h, added_at(tx, id));
  const double seconds = to_seconds(std::max<Duration>(now - since, 1s));
  double steps_per_second = 0;
  for (const auto& run : trajectories::progress_of_runs(tx, id, since)) {
    status.steps_done += run.steps_done;
    status.steps_total += run.steps_total;
    status.units_used += run.units_used;
    status.units_out += run.units_out;
    status.trajectories += run.trajectories;
    status.trajectories_complete += run.complete;
    status.trajectories_stopped += run.stopped;
    status.trajectories_set_aside += run.set_aside;
    steps_per_second += static_cast<double>(run.recent_steps) / seconds;
    if (const auto picoseconds = status.runs.at(run.run).step_size) {
      const auto add = [&](std::optional<double>& ns, std::int64_t steps, double times = 1) {
        ns = ns.value_or(0) + (static_cast<double>(steps) * *picoseconds / 1000 * times);
      };
      add(status.ns_done, run.steps_done);
      add(status.ns_total, run.steps_total);
      add(status.ns_per_day, run.recent_steps, to_seconds(24h) / seconds);
    }
  }
  status.complete = status.steps_done == status.steps_total;
  if (steps_per_second > 0 && !status.complete && status.settings.is_running()) {
    constexpr Duration kCentury = 36'500 * 24h;
    const auto steps_left = static_cast<double>(status.steps_total - status.steps_done);
    status.time_left = from_seconds(std::min(steps_left / steps_per_second, to_seconds(kCentury)));
  }
  return status;
}

}  // namespace foldpost::projects
