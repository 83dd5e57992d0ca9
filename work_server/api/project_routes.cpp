#include "common/crypto/random.hpp"
#include "work_server/api/group_access.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/projects/failed_units.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kUnitsInPage = 500;

}  // namespace

Task<Response> ProjectRoutes::post_project(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto project = decode<ProjectSpec>(co_await request.read_body(kMaxStaffMessageBytes));
  check_project(project);
  const auto uploaded =
      co_await disk_workers.run([&] { return UploadedFiles(blobs, project.runs); });
  const ProjectSettings& settings = project.settings;
  StaffChange change{
      .project = random_id<ProjectId>(), .added_at = member.now, .settings = settings};
  for (const RunSpec& run : project.runs)
    change.add_run(std::ssize(change.runs), run, settings.clones, settings.trajectory_steps());
  co_return co_await access.change(member, [&](Transaction& tx) -> Steering::Decision {
    require_placement(tx, member, settings, settings.unbudgeted.value_or(false));
    for (const RunSpec& run : project.runs) uploaded.require(run);
    require_fair_credit(tx, member, settings, project.runs);
    if (member.group) quotas.require_room(tx, settings.budget, 0);
    if (projects::find(tx, settings.name)) {
      throw HttpError(Status::conflict, "{} has a project named {} already: choose another name",
                      access.server, settings.name);
    }
    return {.action = "added the project " + settings.name, .change = std::move(change)};
  });
}

Task<Response> ProjectRoutes::patch_project(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto change = decode<ProjectChange>(co_await request.read_body(kMaxMessageBytes));
  co_return co_await access.change(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    ProjectSettings settings = projects::settings(tx, id);
    const ProjectSettings before = settings;
    change.apply_to(settings);
    check_settings(settings);
    if (member.group) require_fair_credit(tx, member, settings, projects::runs(tx, id), before);
    if (change.steps) {
      for (const RunSpec& run : projects::runs(tx, id)) check_run(settings, run);
    }
    require_placement(tx, member, settings, change.unbudgeted.value_or(false));
    return {.action = fmt::format("changed the project {}: {}", settings.name, encode(change)),
            .change = {
                .project = id,
                .settings = settings,
                .forgives_failures = change.state == ProjectState::running || change.skip_checks}};
  });
}

Task<Response> ProjectRoutes::get_project(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    return access.read_status(tx, access.require(tx, member, request.captures[0]));
  }));
}

Task<Response> ProjectRoutes::get_trajectory(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const std::int64_t run = parse_integer("the run", request.captures[1]);
  const std::int64_t clone = parse_integer("the clone", request.captures[2]);
  const std::int64_t gen =
      std::clamp<std::int64_t>(request.integer("gen"), 0, std::numeric_limits<std::int32_t>::max());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    auto spec = projects::run(tx, id, run);
    if (!spec) throw HttpError(Status::not_found, "the project has no run {}", run);
    return TrajectoryPage{
        .run = *std::move(spec),
        .units = used.list_from(tx, {.project = id, .run = run, .clone = clone, .gen = gen},
                                kUnitsInPage),
        .failures = failed_units::of_trajectory(tx, id, run, clone)};
  }));
}

void ProjectRoutes::add_to(Router& router) const {
  router.add("POST", route::kProjects, &ProjectRoutes::post_project, *this);
  router.add("PATCH", route::kProject, &ProjectRoutes::patch_project, *this);
  router.add("GET", route::kProject, &ProjectRoutes::get_project, *this);
  router.add("GET", route::kTrajectory, &ProjectRoutes::get_trajectory, *this);
}

}  // namespace foldpost
