#include "work_server/projects/trajectory_edits.hpp"

#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost::trajectory_edits {
namespace {

constexpr std::int64_t kTrajectoriesInStep = 250;
constexpr std::int64_t kEditsInStep = 25;

void make(Transaction& tx, const ProjectId& project, const TrajectoryEdit& edit) {
  const trajectories::Clones clones(project, edit.run, edit.first_clone, edit.clones);
  switch (edit.kind) {
    case EditKind::add:
      if (const auto run = projects::run(tx, project, edit.run)) {
        trajectories::add(tx, clones, edit.steps.value_or(0),
                          edit.start.value_or(require_file(run->inputs, file_name::kState)));
      }
      return;
    case EditKind::extend:
      trajectories::extend(tx, clones, edit.steps.value_or(0));
      return;
    case EditKind::halt:
      trajectories::halt(tx, project, edit.run, edit.first_clone, edit.why.value_or(Halt::stopped));
      return;
    case EditKind::restart:
      trajectories::restart(tx, project, edit.run, edit.first_clone, edit.redraw_gen);
  }
}

}  // namespace

void queue(Transaction& tx, const ProjectId& project, const std::vector<TrajectoryEdit>& edits) {
  if (edits.empty()) return;
  tx.execute(
      "INSERT INTO trajectory_changes (project, edit) SELECT $1, edit"
      " FROM json_array_elements($2) WITH ORDINALITY AS listed (edit, place) ORDER BY place",
      project, edits);
}

bool make_some(Transaction& tx, const ProjectId& project) {
  std::int64_t room = kTrajectoriesInStep;
  for (auto& [position, edit] : tx.rows<std::int64_t, TrajectoryEdit>(
           "SELECT position, edit FROM trajectory_changes WHERE project = $1"
           " ORDER BY position LIMIT $2",
           project, kEditsInStep)) {
    TrajectoryEdit part = edit;
    part.clones = std::min(edit.clones, room);
    make(tx, project, part);
    room -= part.clones;
    edit.first_clone += part.clones;
    edit.clones -= part.clones;
    if (edit.clones > 0) {
      tx.execute("UPDATE trajectory_changes SET edit = $3 WHERE (project, position) = ($1, $2)",
                 project, position, edit);
    } else {
      tx.execute("DELETE FROM trajectory_changes WHERE (project, position) = ($1, $2)", project,
                 position);
    }
    if (room == 0) break;
  }
  return are_pending(tx, project);
}

bool are_pending(Transaction& tx, const ProjectId& project) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM trajectory_changes WHERE project = $1)",
                        project);
}

std::vector<ProjectId> projects_pending(Transaction& tx) {
  return tx.column<ProjectId>("SELECT DISTINCT project FROM trajectory_changes");
}

std::vector<TrajectoryEdit> those_in_force(Transaction& tx, const ProjectId& project) {
  std::vector<TrajectoryEdit> edits;
  for (const auto& [run, clone, halted, redraw_gen] : trajectories::steered(tx, project)) {
    if (redraw_gen) {
      edits.push_back(
          {.kind = EditKind::restart, .run = run, .first_clone = clone, .redraw_gen = redraw_gen});
    }
    if (halted)
      edits.push_back({.kind = EditKind::halt, .run = run, .first_clone = clone, .why = halted});
  }
  return edits;
}

}  // namespace foldpost::trajectory_edits
