#include "work_server/staff_api.hpp"

#include "common/crypto/random.hpp"
#include "work_server/group_access.hpp"
#include "work_server/project_access.hpp"
#include "work_server/project_notes.hpp"
#include "work_server/projects/failed_units.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

using net::HttpError;
using net::json_response;
using net::Request;
using net::Response;
using net::Status;

constexpr std::int64_t kUnitsInPage = 500;

Task<Response> put_blob(Node& node, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  if (staffer.group) {
    co_await node.database.read([&](Transaction& tx) { require_own_group(tx, staffer); });
  }
  const Hash hash = Hash::parse(request.captures[0]);
  require_between("the file's size", request.body_size, 1, kMaxInputBytes);
  const auto pass = co_await node.disk_workers.run(
      [&] { return node.gate.begin_upload(request, request.body_size); });
  if (!pass)
    throw HttpError(Status::unavailable, pass.error().reason + ": 'foldpost status' says more");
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

Task<Response> post_project(Node& node, SharedScheduler& scheduler, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  const auto project = decode<ProjectSpec>(co_await request.read_body(kMaxStaffMessageBytes));
  check_project(project);
  const auto uploaded =
      co_await node.disk_workers.run([&] { return UploadedFiles(node.blobs, project.runs); });
  const ProjectStatus status = co_await node.database.transact([&](Transaction& tx) {
    require_placement(tx, staffer, project.settings, project.settings.unbudgeted.value_or(false));
    for (const RunSpec& run : project.runs) uploaded.require(run);
    const auto id = random_id<ProjectId>();
    if (!projects::add(tx, id, project, node.clock.now())) {
      throw HttpError(Status::conflict,
                      fmt::format("{} has a project named {} already: choose another name",
                                  node.name(), project.settings.name));
    }
    publish_project_notes(tx, node);
    staffer.record(tx, "added the project " + project.settings.name);
    return schedule(tx, node, scheduler, id, project.settings);
  });
  co_return json_response(status);
}

Task<Response> patch_project(Node& node, SharedScheduler& scheduler, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  const auto change = decode<ProjectChange>(co_await request.read_body(kMaxMessageBytes));
  const ProjectStatus status = co_await node.database.transact([&](Transaction& tx) {
    const ProjectId id = require_project(tx, node, staffer, request.captures[0]);
    ProjectSettings settings = projects::settings(tx, id);
    change.apply_to(settings);
    check_settings(settings);
    require_placement(tx, staffer, settings, change.unbudgeted.value_or(false));
    projects::save_settings(tx, id, settings);
    staffer.record(tx, fmt::format("changed the project {}: {}", settings.name, encode(change)));
    return schedule(tx, node, scheduler, id, settings);
  });
  co_return json_response(status);
}

Task<Response> get_project(Node& node, SharedScheduler& scheduler, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  co_return json_response(co_await node.database.read([&](Transaction& tx) {
    return read_status(tx, scheduler, require_project(tx, node, staffer, request.captures[0]),
                       node.clock.now());
  }));
}

Task<Response> get_trajectory(Node& node, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  const std::int64_t run = parse_integer("the run", request.captures[1]);
  const std::int64_t clone = parse_integer("the clone", request.captures[2]);
  co_return json_response(co_await node.database.read([&](Transaction& tx) {
    const ProjectId id = require_project(tx, node, staffer, request.captures[0]);
    auto spec = projects::run(tx, id, run);
    if (!spec) throw HttpError(Status::not_found, fmt::format("the project has no run {}", run));
    return TrajectoryPage{
        .run = *std::move(spec),
        .units = trajectories::units_from(tx, id, run, clone, request.integer("gen"), kUnitsInPage),
        .failures = failed_units::of_trajectory(tx, id, run, clone)};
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
