#include "work_server/projects/projects.hpp"

#include "common/server/store/file_owners.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost::projects {

bool add(Transaction& tx, const ProjectId& id, const ProjectSpec& project, Time now) {
  const ProjectSettings& chosen = project.settings;
  if (tx.change("INSERT INTO projects VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", id,
                chosen.name, now, chosen) == 0) {
    return false;
  }
  for (const RunSpec& spec : project.runs)
    add_run(tx, id, spec, chosen.clones, chosen.trajectory_steps());
  return true;
}

void add_run(Transaction& tx, const ProjectId& id, const RunSpec& spec, std::int64_t clones,
             std::int64_t steps) {
  const auto number =
      tx.value<std::int64_t>("SELECT coalesce(max(run) + 1, 0) FROM runs WHERE project = $1", id);
  tx.execute("INSERT INTO runs VALUES ($1, $2, $3, $4)", id, number, spec,
             require_file(spec.inputs, file_name::kSystem).sha256);
  trajectories::add(tx, id, number, clones, steps, require_file(spec.inputs, file_name::kState));
  file_owners::claim(tx, id, spec.files());
}

std::vector<ProjectId> lacking_notes(Transaction& tx) {
  return tx.column<ProjectId>(
      "SELECT id FROM projects"
      " WHERE NOT EXISTS (SELECT FROM project_notes WHERE project = id)"
      " AND coalesce(settings ->> 'description', settings ->> 'cause') IS NOT NULL");
}

Time added_at(Transaction& tx, const ProjectId& id) {
  return tx.value<Time>("SELECT added_at FROM projects WHERE id = $1", id);
}

std::vector<Named> list(Transaction& tx) {
  return tx.rows_as<Named>("SELECT id, name FROM projects ORDER BY added_at, name");
}

std::optional<ProjectId> find(Transaction& tx, const std::string& name) {
  return tx.find<ProjectId>("SELECT id FROM projects WHERE name = $1", name);
}

ProjectSettings settings(Transaction& tx, const ProjectId& id) {
  return tx.value<ProjectSettings>("SELECT settings FROM projects WHERE id = $1", id);
}

std::optional<ProjectSettings> find_settings(Transaction& tx, const ProjectId& id) {
  return tx.find<ProjectSettings>("SELECT settings FROM projects WHERE id = $1", id);
}

bool any_names_group(Transaction& tx, const std::string& group) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM projects WHERE settings ->> 'budget' = $1)",
                        group);
}

std::optional<std::string> find_unfinished_in(Transaction& tx, const std::string& group) {
  return tx.find<std::string>(
      "SELECT name FROM projects JOIN project_queues ON project = id"
      " WHERE ready + out > 0 AND NOT given_up AND settings ->> 'budget' = $1"
      " AND settings ->> 'unbudgeted' IS DISTINCT FROM 'true' ORDER BY name",
      group);
}

void save_settings(Transaction& tx, const ProjectId& id, const ProjectSettings& settings) {
  const auto failed = tx.value<std::int64_t>(
      "UPDATE projects SET settings = $2 WHERE id = $1 RETURNING units_failed", id, settings);
  // The queue of a project that is not running counts as empty, as does one that is given up.
  tx.execute("UPDATE project_queues SET given_up = $2 WHERE project = $1", id,
             !settings.is_running() || settings.is_given_up(failed));
}

std::map<ProjectId, std::vector<std::int64_t>> runs_with_systems(Transaction& tx,
                                                                 const std::vector<Hash>& systems) {
  std::map<ProjectId, std::vector<std::int64_t>> found;
  if (systems.empty()) return found;
  for (const auto& [project, run] : tx.rows<ProjectId, std::int64_t>(
           "SELECT project, run FROM json_array_elements_text($1) AS hashes (hash)"
           " JOIN runs ON system = decode(hash, 'hex') JOIN project_queues USING (project)"
           " WHERE ready + out > 0 LIMIT 10000",
           systems)) {
    found[project].push_back(run);
  }
  return found;
}

std::vector<RunSpec> runs(Transaction& tx, const ProjectId& id) {
  return tx.column<RunSpec>("SELECT spec FROM runs WHERE project = $1 ORDER BY run", id);
}

std::map<std::int64_t, RunSpec> runs_numbered(Transaction& tx, const ProjectId& id,
                                              const std::vector<std::int64_t>& numbers) {
  const auto rows = tx.rows<std::int64_t, RunSpec>(
      "SELECT run, spec FROM runs WHERE project = $1"
      " AND run = ANY (ARRAY(SELECT json_array_elements_text($2)::bigint))",
      id, numbers);
  return {rows.begin(), rows.end()};
}

std::optional<RunSpec> run(Transaction& tx, const ProjectId& id, std::int64_t run) {
  return tx.find<RunSpec>("SELECT spec FROM runs WHERE project = $1 AND run = $2", id, run);
}

Queue queue_of(Transaction& tx, const ProjectId& id) {
  return tx.row_as<Queue>("SELECT out, held FROM project_queues WHERE project = $1", id)
      .value_or(Queue());
}

bool set_held(Transaction& tx, const ProjectId& id, bool held) {
  return tx.change("UPDATE project_queues SET held = $2 WHERE project = $1 AND held <> $2", id,
                   held) > 0;
}

void note_failure(Transaction& tx, const Unit& unit, const std::string& reason) {
  const auto row = tx.row<ProjectSettings, std::int64_t>(
      "UPDATE projects SET units_failed = units_failed + 1, last_failure = $2 WHERE id = $1"
      " RETURNING settings, units_failed",
      unit.project, fmt::format("{}: {}", unit.describe(), printable(reason)));
  if (row && std::get<0>(*row).is_given_up(std::get<1>(*row))) {
    tx.execute("UPDATE project_queues SET given_up = true WHERE project = $1", unit.project);
  }
}

std::tuple<std::int64_t, std::optional<std::string>> failures(Transaction& tx,
                                                              const ProjectId& id) {
  return tx
      .rows<std::int64_t, std::optional<std::string>>(
          "SELECT units_failed, last_failure FROM projects WHERE id = $1", id)
      .at(0);
}

std::map<ProjectId, std::int64_t> ready_counts(Transaction& tx) {
  return {std::from_range,
          tx.rows<ProjectId, std::int64_t>("SELECT project, ready FROM project_queues WHERE ready "
                                           "+ out > 0 AND NOT (given_up OR held)")};
}

std::optional<std::int64_t> ready_count(Transaction& tx, const ProjectId& id) {
  return tx.find<std::int64_t>(
      "SELECT CASE WHEN given_up OR held THEN 0 ELSE ready END FROM project_queues WHERE project = "
      "$1",
      id);
}

}  // namespace foldpost::projects
