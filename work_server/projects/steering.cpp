#include "work_server/projects/steering.hpp"

namespace foldpost::steering {

std::vector<TrajectoryStatus> list_from(Transaction& tx, const ProjectId& project, std::int64_t run,
                                        std::int64_t clone, std::int64_t count) {
  return tx.rows_as<TrajectoryStatus>(R"sql(
      SELECT run, clone, gen, step, greatest(last_step, planned_step), head, ticket IS NOT NULL, halted,
        (SELECT count(*) FROM failed_units WHERE (project, run, clone) = ($1, this.run, this.clone))
      FROM trajectories AS this WHERE project = $1 AND (project, run, clone) >= ($1, $2, $3)
      ORDER BY run, clone LIMIT $4)sql",
                                      project, run, clone, count);
}

std::int64_t extend(Transaction& tx, const ProjectId& project, std::optional<std::int64_t> run,
                    std::int64_t steps) {
  return tx.change(
      "UPDATE trajectories SET planned_step = planned_step + $3,"
      " last_step = last_step + CASE WHEN halted IS NULL THEN $3 ELSE 0 END"
      " WHERE project = $1 AND run = coalesce($2, run)",
      project, run, steps);
}

void halt(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
          Halt why) {
  tx.execute(
      "UPDATE trajectories SET halted = $4, planned_step = last_step, last_step = step"
      " WHERE (project, run, clone) = ($1, $2, $3) AND halted IS NULL",
      project, run, clone, name_of(why));
}

void restart(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
             bool new_velocities) {
  tx.execute(
      "UPDATE trajectories SET halted = NULL, planned_step = NULL,"
      " last_step = greatest(last_step, planned_step),"
      " redraw_gen = CASE WHEN $4 THEN gen ELSE redraw_gen END"
      " WHERE (project, run, clone) = ($1, $2, $3)",
      project, run, clone, new_velocities);
}

std::optional<std::string> why_unwanted(Transaction& tx, const Unit& unit) {
  return tx.find<std::string>(R"sql(
      SELECT CASE WHEN halted IS NULL THEN 'its project' ELSE 'its trajectory' END || ' has been stopped'
      FROM trajectories JOIN projects ON id = project WHERE (project, run, clone) = ($1, $2, $3)
      AND (halted IS NOT NULL OR settings ->> 'state' = 'stopped'))sql",
                              unit.project, unit.run, unit.clone);
}

}  // namespace foldpost::steering
