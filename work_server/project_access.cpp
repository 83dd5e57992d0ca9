#include "work_server/project_access.hpp"

#include "work_server/budgets/report.hpp"
#include "work_server/group_access.hpp"
#include "work_server/projects/progress.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {

ProjectId require_project(Transaction& tx, const Node& node, const Staffer& staffer,
                          const std::string& name) {
  check_identifier("the project's name", name);
  const auto id = projects::find(tx, name);
  if (!id) {
    throw net::HttpError(
        net::Status::not_found,
        fmt::format("{} has no project named {}: 'foldpost status' lists its projects", node.name(),
                    name));
  }
  if (staffer.group)
    require_reach(tx, staffer, projects::settings(tx, *id).budget, "the project " + name);
  return *id;
}

UploadedFiles::UploadedFiles(const BlobStore& blobs, const std::vector<RunSpec>& runs)
    : blobs_(blobs), mark_(blobs.mark()) {
  for (const RunSpec& run : runs) {
    for (const FileRef& file : run.files()) {
      if (!sizes_.contains(file.sha256)) sizes_[file.sha256] = blobs.size_of(file.sha256);
    }
  }
}

void UploadedFiles::require(const RunSpec& run) const {
  for (const FileRef& file : run.files()) {
    const auto size = blobs_.may_have_removed({file}, mark_) ? blobs_.size_of(file.sha256)
                                                             : sizes_.at(file.sha256);
    if (size != file.size)
      throw BadInput("the {} file {} has not been uploaded", printable(file.name), file.sha256);
  }
}

ProjectStatus read_status(Transaction& tx, SharedScheduler& scheduler, const ProjectId& id,
                          Time now) {
  ProjectStatus status = projects::status(tx, id, now);
  StepCost cost = budget_tables::saved_cost(tx, id);
  scheduler.with([&](Scheduler& locked) {
    const ProjectBook* project = locked.books.find(id);
    if (project == nullptr) return;
    locked.books.refresh(locked.fleet.census(), now);
    cost = project->terms.cost;
    status.steps_in_progress = project->steps_in_progress;
    status.waiting = why_waiting(locked, *project);
  });
  if (!status.complete && status.settings.is_given_up(status.units_failed)) {
    status.waiting = "it is a debug project, and is issued no more as it has failed";
  }
  if (!status.complete && !status.settings.is_running()) {
    status.waiting =
        fmt::format("it is {}", name_of(status.settings.state.value_or(ProjectState::paused)));
  }
  status.step_cost_s = cost.of_step(std::ranges::max(status.runs, {}, &RunFacts::atoms).atoms);
  status.step_cost_evidence = from_seconds(cost.evidence_s);
  return status;
}

ProjectStatus schedule(Transaction& tx, Node& node, SharedScheduler& scheduler, const ProjectId& id,
                       const ProjectSettings& settings) {
  if (!settings.unbudgeted.value_or(false)) groups::change(tx, settings.budget, {});
  scheduler.shortlists().forget(id);
  scheduler.reload(tx, id, node.clock.now());
  return read_status(tx, scheduler, id, node.clock.now());
}

}  // namespace foldpost
