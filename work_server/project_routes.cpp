#include "work_server/staff_api.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "work_server/budgets/report.hpp"
#include "work_server/project_notes.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/budget_tables.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

using net::HttpError;
using net::json_response;
using net::Request;
using net::Response;
using net::Status;

ProjectId require_project(Transaction& tx, const Node& node, const std::string& name) {
  check_identifier("the project's name", name);
  const auto id = projects::find(tx, name);
  if (!id) {
    throw HttpError(Status::not_found,
                    fmt::format("{} has no project named {}: 'foldpost status' lists its projects",
                                node.name(), name));
  }
  return *id;
}

Task<Response> put_blob(Node& node, Request& request) {
  node.require_staff(request);
  const Hash hash = Hash::parse(request.captures[0]);
  require_between("the file's size", request.body_size, 1, kMaxInputBytes);
  const auto pass = co_await node.disk_workers.run(
      [&] { return node.gate.begin_upload(request, request.body_size); });
  if (!pass) throw HttpError(Status::unavailable, pass.error().reason + ": free some space");
  const os::ScratchFolder scratch(node.folder.scratch());
  const fs::path path = scratch.path() / "upload";
  const auto file = node.disk.open(path, os::Readers::anyone);
  co_await request.stream_body(node.disk_workers,
                               [&](std::string_view bytes) { file->append(bytes); });
  co_await node.disk_workers.run([&] {
    if (sha256_of_file(os::ReadableFile(path)) != hash) {
      throw BadInput("the file does not match its hash");
    }
    node.blobs.commit(path, hash);
  });
  co_return Response{.body = "{}"};
}

void require_uploaded(const BlobStore& blobs, const FileRef& file) {
  if (!blobs.has(file.sha256) || blobs.open(file.sha256).size() != file.size) {
    throw BadInput("the {} file {} has not been uploaded", printable(file.name), file.sha256);
  }
}

ProjectStatus read_status(Transaction& tx, SharedScheduler& scheduler, const ProjectId& id,
                          Time now) {
  ProjectStatus status = projects::status(tx, id);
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
  status.step_cost_s = cost.of_step(std::ranges::max(status.runs, {}, &RunFacts::atoms).atoms);
  status.step_cost_evidence = from_seconds(cost.evidence_s);
  return status;
}

/// After its settings have changed. A group that it names is made if there is none.
ProjectStatus schedule(Transaction& tx, Node& node, SharedScheduler& scheduler, const ProjectId& id,
                       const ProjectSettings& settings) {
  if (!settings.unbudgeted.value_or(false)) groups::change(tx, settings.budget, {});
  scheduler.reload(tx, id, node.clock.now());
  return read_status(tx, scheduler, id, node.clock.now());
}

Task<Response> post_project(Node& node, SharedScheduler& scheduler, Request& request) {
  node.require_staff(request);
  const auto project = decode<ProjectSpec>(co_await request.read_body(kMaxStaffMessageBytes));
  check_project(project);
  const ProjectStatus status = co_await node.database.transact([&](Transaction& tx) {
    for (const RunSpec& run : project.runs) {
      for (const FileRef& file : run.files()) require_uploaded(node.blobs, file);
    }
    const auto id = random_id<ProjectId>();
    if (!projects::add(tx, id, project, node.clock.now())) {
      throw HttpError(Status::conflict,
                      fmt::format("{} has a project named {} already: choose another name",
                                  node.name(), project.settings.name));
    }
    publish_project_notes(tx, node);
    return schedule(tx, node, scheduler, id, project.settings);
  });
  spdlog::info("added the project {}", status.name);
  co_return json_response(status);
}

Task<Response> patch_project(Node& node, SharedScheduler& scheduler, Request& request) {
  node.require_staff(request);
  const auto change = decode<ProjectChange>(co_await request.read_body(kMaxMessageBytes));
  const ProjectStatus status = co_await node.database.transact([&](Transaction& tx) {
    const ProjectId id = require_project(tx, node, request.captures[0]);
    ProjectSettings settings = projects::settings(tx, id);
    change.apply_to(settings);
    check_settings(settings);
    projects::save_settings(tx, id, settings);
    return schedule(tx, node, scheduler, id, settings);
  });
  spdlog::info("changed the project {}: {}", status.name, encode(change));
  co_return json_response(status);
}

Task<Response> get_project(Node& node, SharedScheduler& scheduler, Request& request) {
  node.require_staff(request);
  co_return json_response(co_await node.database.read([&](Transaction& tx) {
    return read_status(tx, scheduler, require_project(tx, node, request.captures[0]),
                       node.clock.now());
  }));
}

Task<Response> get_trajectory(Node& node, Request& request) {
  node.require_staff(request);
  const std::int64_t run = parse_integer("the run", request.captures[1]);
  const std::int64_t clone = parse_integer("the clone", request.captures[2]);
  co_return json_response(co_await node.database.read([&](Transaction& tx) {
    const ProjectId id = require_project(tx, node, request.captures[0]);
    auto spec = projects::run(tx, id, run);
    if (!spec) throw HttpError(Status::not_found, fmt::format("the project has no run {}", run));
    return TrajectoryPage{
        .run = *std::move(spec),
        .units = trajectories::units_from(tx, id, run, clone, request.integer("gen"))};
  }));
}

}  // namespace

void add_project_routes(net::Router& router, Node& node, SharedScheduler& scheduler) {
  const auto bound = [&](auto handler) {
    return std::bind_front(handler, std::ref(node), std::ref(scheduler));
  };
  router.add("PUT", route::kStaffBlob, std::bind_front(put_blob, std::ref(node)));
  router.add("POST", route::kProjects, bound(post_project));
  router.add("PATCH", route::kProject, bound(patch_project));
  router.add("GET", route::kProject, bound(get_project));
  router.add("GET", route::kTrajectory, std::bind_front(get_trajectory, std::ref(node)));
}

}  // namespace foldpost
