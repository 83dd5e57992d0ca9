#include "work_server/api/project_access.hpp"

#include <ranges>

#include "common/budgets/fair_credit.hpp"
#include "common/budgets/report.hpp"
#include "work_server/api/group_access.hpp"
#include "work_server/issuing/blame.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

ProjectStatus stored_status(Transaction& tx, const ProjectId& id, Time now) {
  ProjectStatus status = projects::status(tx, id, now);
  if (trajectory_edits::are_pending(tx, id)) {
    status.complete = false;
    status.waiting = "its trajectories are still being added or changed";
  } else if (!status.complete) {
    status.waiting = blame::why_held(tx, id);
    if (!status.settings.is_running() || status.settings.is_given_up(status.units_failed) ||
        projects::queue_of(tx, id).is_held)
      status.needs_staff = true;
  }
  return status;
}

}  // namespace

ProjectId ProjectAccess::require(Transaction& tx, const StaffMember& member,
                                 const std::string& name) const {
  check_identifier("the project's name", name);
  const auto id = projects::find(tx, name);
  if (!id) {
    throw HttpError(Status::not_found,
                    "{} has no project named {}: 'foldpost status' lists its projects", server,
                    name);
  }
  if (member.group)
    require_reach(tx, member, projects::settings(tx, *id).budget, "the project " + name);
  return *id;
}

ProjectId ProjectAccess::require_settled(Transaction& tx, const StaffMember& member,
                                         const std::string& name) const {
  const ProjectId id = require(tx, member, name);
  if (trajectory_edits::are_pending(tx, id)) {
    throw HttpError(Status::conflict, 1s,
                    "the trajectories of {} are still being added or changed: try again soon",
                    name);
  }
  return id;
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
    if (blobs_.may_have_removed({file}, mark_)) {
      throw HttpError(Status::conflict,
                      "clean-up has just taken the {} file: run the command again",
                      printable(file.name));
    }
    if (sizes_.at(file.sha256) != file.size)
      throw BadInput("the {} file {} has not been uploaded", printable(file.name), file.sha256);
  }
}

ProjectStatus ProjectAccess::read_status(Transaction& tx, const ProjectId& id) const {
  return with_schedule(stored_status(tx, id, clock.now()), budget_tables::saved_cost(tx, id));
}

ProjectStatus ProjectAccess::with_schedule(ProjectStatus status, StepCost cost) const {
  scheduler.with([&](Scheduler& locked) {
    const ProjectBook* project = locked.books.find(status.id);
    if (project == nullptr) return;
    locked.books.refresh(locked.fleet.census(), clock.now());
    cost = project->terms.cost;
    status.steps_in_progress = project->steps_in_progress;
    if (!status.waiting) status.waiting = why_waiting(locked, *project, gate.why_closed());
  });
  if (!status.complete && status.settings.is_given_up(status.units_failed)) {
    status.waiting = "it is a debug project, and is issued no more as it has failed";
  }
  if (!status.complete && !status.settings.is_running()) {
    status.waiting =
        fmt::format("it is {}", name_of(status.settings.state.value_or(ProjectState::paused)));
  }
  const std::int64_t atoms =
      std::ranges::max(status.runs | std::views::transform(&RunFacts::costed_atoms));
  status.settings.credit = credit_terms(status.settings, atoms, cost, Processor::gpu, false).base;
  status.step_cost_s = cost.of_step(atoms);
  status.step_cost_evidence = from_seconds(cost.evidence_s);
  return status;
}

Task<Response> ProjectAccess::change(const StaffMember& member,
                                     std::function<Steering::Decision(Transaction&)> decide) const {
  const ProjectId id = (co_await steering.make(member, std::move(decide))).value_or(ProjectId());
  co_return json_response(
      co_await database.read([&](Transaction& tx) { return read_status(tx, id); }));
}

}  // namespace foldpost
