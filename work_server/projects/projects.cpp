#include "work_server/projects/projects.hpp"

#include <ranges>
#include <set>

#include "work_server/projects/trajectories.hpp"

namespace foldpost::projects {

void add(Transaction& tx, const ProjectId& id, const ProjectSettings& settings, Time now,
         std::int64_t first_tickets) {
  tx.execute(R"sql(
      WITH added AS (INSERT INTO projects VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id)
      INSERT INTO project_queues (project, ready, out, given_up, width, widened_at)
      SELECT id, 0, 0, $5, $6, $3 FROM added)sql",
             id, settings.name, now, settings, !settings.is_running(), first_tickets);
}

std::vector<FileRef> files_of(const std::vector<NewRun>& runs) {
  std::map<Hash, FileRef> files;
  for (const NewRun& run : runs) {
    for (const FileRef& file : run.spec.files()) files.try_emplace(file.sha256, file);
  }
  return files | std::views::values | std::ranges::to<std::vector>();
}

std::vector<TrajectoryEdit> add_runs(Transaction& tx, const ProjectId& id,
                                     const std::vector<NewRun>& runs) {
  const std::set added(std::from_range, tx.column<std::int64_t>(R"sql(
      INSERT INTO runs (project, run, spec, system, clones)
      SELECT $1, number, spec, (
        SELECT decode(file ->> 'sha256', 'hex') FROM json_array_elements(spec -> 'inputs') AS files (file)
        WHERE file ->> 'name' = 'system' LIMIT 1), clones
      FROM json_to_recordset($2) AS listed (number bigint, spec json, clones bigint)
      ON CONFLICT DO NOTHING RETURNING run)sql",
                                                                id, runs));
  std::vector<TrajectoryEdit> edits;
  for (const NewRun& run : runs) {
    if (added.contains(run.number) && !run.has_clone_states.value_or(false))
      edits.push_back({.run = run.number, .clones = run.clones, .steps = run.steps});
  }
  return edits;
}

std::vector<RunSize> run_sizes(Transaction& tx, const ProjectId& id) {
  return tx.rows_as<RunSize>(R"sql(
      SELECT run, clones, coalesce((SELECT greatest(last_step, planned_step) FROM trajectories
        WHERE (project, run, clone) = (runs.project, runs.run, 0)), 0)
      FROM runs WHERE project = $1 ORDER BY run)sql",
                             id);
}

std::vector<NewRun> runs_as_new(Transaction& tx, const ProjectId& id) {
  std::vector<NewRun> found;
  for (const auto& [size, spec] : std::views::zip(run_sizes(tx, id), runs(tx, id)))
    found.emplace_back(size.number, spec, size.clones, size.steps);
  return found;
}

std::vector<Digest> needing_notes(Transaction& tx) {
  return tx.rows_as<Digest>(R"sql(
      SELECT id, md5(concat(name, settings, (SELECT held FROM project_queues WHERE project = id)))
      FROM projects WHERE settings ->> 'debug' IS DISTINCT FROM 'true' AND id NOT IN (
        SELECT project FROM removed_projects JOIN project_notes USING (project) JOIN journal ON hash = record
        WHERE type = 'application/vnd.foldpost.project-note+json'
        AND convert_from(payload, 'UTF8')::json #>> '{details,stage}' = 'removed')
      ORDER BY added_at DESC)sql");
}

std::optional<Time> first_added_at(Transaction& tx) {
  return tx.value<std::optional<Time>>(
      "SELECT min(added_at) FROM projects WHERE id NOT IN (SELECT project FROM removed_projects)");
}

void retire(Transaction& tx, const ProjectId& id) {
  auto stopped = find_settings(tx, id);
  if (!stopped) return;
  stopped->state = ProjectState::stopped;
  save_settings(tx, id, *stopped);
  tx.execute("UPDATE projects SET name = 'removed ' || encode(id, 'hex') WHERE id = $1", id);
}

bool remove_some_runs(Transaction& tx, const ProjectId& id) {
  return tx.change(
             "DELETE FROM runs WHERE project = $1"
             " AND run = ANY (ARRAY(SELECT run FROM runs WHERE project = $1 LIMIT 100))",
             id) > 0;
}

void note_export(Transaction& tx, const ProjectId& id, const std::optional<ExportNote>& note) {
  tx.execute("UPDATE projects SET latest_export = $2 WHERE id = $1", id, note);
}

std::optional<ExportNote> latest_export(Transaction& tx, const ProjectId& id) {
  return tx.value<std::optional<ExportNote>>("SELECT latest_export FROM projects WHERE id = $1",
                                             id);
}

Time added_at(Transaction& tx, const ProjectId& id) {
  return tx.value<Time>("SELECT added_at FROM projects WHERE id = $1", id);
}

std::vector<Named> list(Transaction& tx) {
  return tx.rows_as<Named>(
      "SELECT id, name FROM projects"
      " WHERE id NOT IN (SELECT project FROM removed_projects) ORDER BY added_at, name");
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
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM projects WHERE settings ->> 'budget' = $1"
      " AND id NOT IN (SELECT project FROM removed_projects))",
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
  return tx.find<RunSpec>(
      "SELECT spec FROM runs WHERE project = $1 AND run = $2"
      " AND NOT EXISTS (SELECT FROM removed_projects WHERE project = $1)",
      id, run);
}

Queue queue_of(Transaction& tx, const ProjectId& id) {
  return tx
      .row_as<Queue>(R"sql(
      SELECT out, held, ready, width,
        EXISTS (SELECT FROM missing_files JOIN file_owners USING (hash) WHERE owner = $1), is_over_quota
      FROM project_queues WHERE project = $1)sql",
                     id)
      .value_or(Queue());
}

bool set_held(Transaction& tx, const ProjectId& id, bool held) {
  return tx.change("UPDATE project_queues SET held = $2 WHERE project = $1 AND held <> $2", id,
                   held) > 0;
}

void set_over_quota(Transaction& tx, const std::vector<ProjectId>& ids) {
  tx.execute(
      "UPDATE project_queues SET is_over_quota = NOT is_over_quota"
      " WHERE is_over_quota <> (project = ANY (ARRAY(SELECT decode(json_array_elements_text($1), "
      "'hex'))))",
      ids);
}

void note_first_pass(Transaction& tx, const ProjectId& id) {
  tx.execute(
      "UPDATE project_queues SET held = false, width = CASE WHEN width < $2 THEN 2 * width END"
      " WHERE project = $1 AND (held OR width IS NOT NULL)",
      id, kMaxTrajectories);
}

void widen_with_time(Transaction& tx, Time now) {
  constexpr Duration kWidenEvery = 10min;
  tx.execute(R"sql(
      UPDATE project_queues SET widened_at = $1, width = 2 * width
      WHERE width <= out AND widened_at < $2
      AND (has_units(project)
        OR NOT EXISTS (SELECT FROM projects WHERE id = project AND units_failed > 0)))sql",
             now, now - kWidenEvery);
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
  return {std::from_range, tx.rows<ProjectId, std::int64_t>(R"sql(
      SELECT project, greatest(least(ready, width - out), 0) FROM project_queues
      WHERE ready + out > 0 AND NOT (given_up OR held OR is_over_quota) AND NOT EXISTS (
        SELECT FROM returned_tickets WHERE (not_before, project) = (0, project_queues.project) OFFSET 1000)
      AND project NOT IN (SELECT owner FROM missing_files JOIN file_owners USING (hash)))sql")};
}

std::optional<std::int64_t> ready_count(Transaction& tx, const ProjectId& id) {
  return tx.find<std::int64_t>(R"sql(
      SELECT CASE WHEN given_up OR held OR is_over_quota OR EXISTS (SELECT FROM missing_files WHERE (
          SELECT true FROM file_owners WHERE (hash, owner) = (missing_files.hash, $1)))
        OR EXISTS (SELECT FROM returned_tickets WHERE (not_before, project) = (0, $1) OFFSET 1000)
        THEN 0 ELSE greatest(least(ready, width - out), 0) END
      FROM project_queues WHERE project = $1)sql",
                               id);
}

}  // namespace foldpost::projects
