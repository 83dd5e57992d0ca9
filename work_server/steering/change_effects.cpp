#include "work_server/steering/change_effects.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/result_queue.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/missing_files.hpp"
#include "common/server/store/removed_projects.hpp"
#include "work_server/issuing/blame.hpp"
#include "work_server/issuing/drains.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/scheduling/disk_quotas.hpp"
#include "work_server/scheduling/groups.hpp"
#include "work_server/steering/change_records.hpp"
#include "work_server/steering/last_backup.hpp"

namespace foldpost {

void ChangeEffects::change_project(Transaction& tx, const ProjectId& id,
                                   const StaffChange& change) {
  if (change.settings) {
    ProjectSettings settings = *change.settings;
    // Staff may have used the name again, on a restored server that had yet to hear of this one.
    if (projects::find(tx, settings.name).value_or(id) != id)
      settings.name = fmt::format("{:.40}-{:.8}", settings.name, id.hex());
    change.added_at ? projects::add(tx, id, settings, *change.added_at, first_tickets_)
                    : projects::save_settings(tx, id, settings);
    if (!settings.unbudgeted.value_or(false)) groups::change(tx, settings.budget, {});
  }
  if (const auto files = change.new_files(); !files.empty()) {
    count_new_inputs(tx, id, files);
    file_owners::claim(tx, id, files);
  }
  if (!change.runs.empty())
    trajectory_edits::queue(tx, id, projects::add_runs(tx, id, change.runs));
  if (!change.runs.empty() || change.settings) budget_tables::note_new_sizes(tx, id);
  if (change.removes_project.value_or(false)) {
    removed_projects::add(tx, id);
    projects::retire(tx, id);
  }
  trajectory_edits::queue(tx, id, change.trajectories);
  if (change.forgives_failures.value_or(false)) blame::release_project(tx, id);
  edit_some_trajectories(tx, id);
}

bool ChangeEffects::edit_some_trajectories(Transaction& tx, const ProjectId& project) {
  const bool has_more = trajectory_edits::make_some(tx, project);
  scheduler_.reload(tx, project, clock_.now());
  return has_more;
}

void ChangeEffects::apply(Transaction& tx, const StaffChange& change) {
  for (const auto& [name, edit] : change.groups)
    edit ? groups::change(tx, name, *edit) : groups::remove(tx, name);
  if (!change.groups.empty()) scheduler_.reload(tx, std::nullopt, clock_.now());
  if (change.project) change_project(tx, *change.project, change);
  for (const auto& [host, device, drain, reason] : change.drains)
    drain ? drains::add(tx, host, device, reason) : drains::remove(tx, host, device);
  for (const ResultFile& file : change.archived)
    result_queue::archive(tx, {.origin = change.origin, .project = change.project}, file);
  if (change.backed_up_to) last_backup::note(tx, *change.backed_up_to);
  while (change.backed_up_to && single_copies::remove_some_before(tx, *change.backed_up_to)) {
  }
}

void ChangeEffects::take_returned_change(Transaction& tx, const Envelope& record) {
  const auto change = record.peek<StaffChange>();
  forget_unrecorded_changes(tx);
  if (change.by) add_to_staff_log(tx, *change.by);
  try {
    tx.in_savepoint([&](Transaction& part) {
      apply(part, change);
      missing_files::add(part, change.inputs, clock_.now());
    });
  } catch (const BadInput& conflict) {
    spdlog::warn("cannot repeat that staff {}, as they have changed more since: {}",
                 change.by.value_or(StaffAction{.action = "made a change"}).action,
                 conflict.what());
  }
}

}  // namespace foldpost
