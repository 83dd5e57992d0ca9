#include "work_server/api/group_access.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kTrajectoriesInPage = 5000;

ProjectSettings settings_to_grow(Transaction& tx, const ProjectId& id) {
  ProjectSettings settings = projects::settings(tx, id);
  if (settings.debug.value_or(false))
    throw BadInput("a debug project goes first, so it cannot grow: add it again without --debug");
  return settings;
}

}  // namespace

Task<Response> SteeringRoutes::post_runs(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto addition = decode<RunAddition>(co_await request.read_body(kMaxStaffMessageBytes));
  const auto count = std::ssize(addition.runs);
  require_between("the number of runs to add", count, 1, kMaxRuns);
  const auto uploaded =
      co_await disk_workers.run([&] { return UploadedFiles(blobs, addition.runs); });
  co_return co_await access.change(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require_settled(tx, member, request.captures[0]);
    const ProjectSettings settings = settings_to_grow(tx, id);
    ProjectSettings of_new = settings;
    of_new.clones = addition.clones.value_or(settings.clones);
    of_new.gens = addition.gens.value_or(settings.gens);
    check_settings(of_new);
    if (member.group) quotas.require_room(tx, settings.budget, 0);
    const auto before = projects::run_sizes(tx, id);
    std::int64_t trajectories = 0;
    for (const RunSpec& run : addition.runs) trajectories += clones_of(run, of_new.clones);
    for (const auto& run : before) trajectories += run.clones;
    require_between("the number of runs", std::ssize(before) + count, 1, kMaxRuns);
    require_between("the number of trajectories", trajectories, 1, kMaxTrajectories);
    StaffChange change{.project = id};
    for (const RunSpec& run : addition.runs) {
      check_run(settings, run);
      uploaded.require(run);
      change.add_run(std::ssize(before) + std::ssize(change.runs), run, of_new.clones,
                     of_new.trajectory_steps());
    }
    require_fair_credit(tx, member, settings, addition.runs);
    return {
        .action = fmt::format("added {} to the project {}", count_of(count, "run"), settings.name),
        .change = std::move(change)};
  });
}

Task<Response> SteeringRoutes::post_extension(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto extension = decode<Extension>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of gens to add", extension.gens, 1, kMaxGens);
  co_return co_await access.change(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require_settled(tx, member, request.captures[0]);
    ProjectSettings settings = settings_to_grow(tx, id);
    if (!extension.run) settings.gens += extension.gens;
    check_settings(settings);
    StaffChange change{.project = id, .settings = settings};
    const std::int64_t steps = extension.gens * settings.steps;
    for (const auto& run : projects::run_sizes(tx, id)) {
      if (extension.run.value_or(run.number) != run.number) continue;
      require_between("a trajectory's gens", (run.steps + steps) / settings.steps, 1, kMaxGens);
      change.trajectories.push_back(
          {.kind = EditKind::extend, .run = run.number, .clones = run.clones, .steps = steps});
    }
    if (change.trajectories.empty())
      throw HttpError(Status::not_found, "the project has no run {}", extension.run.value_or(0));
    return {.action = fmt::format("extended the project {}: {}", settings.name, encode(extension)),
            .change = std::move(change)};
  });
}

Task<Response> SteeringRoutes::get_trajectories(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    const std::int64_t run = request.integer("run");
    const std::int64_t clone = request.integer("clone");
    return TrajectoryList{
        .trajectories = request.query.contains("since")
                            ? trajectories::list_with_news(tx, id, run, clone,
                                                           Time(Duration(request.integer("since"))),
                                                           member.now, kTrajectoriesInPage)
                            : trajectories::list_from(tx, id, run, clone, kTrajectoriesInPage),
        .listed_at = member.now};
  }));
}

Task<Response> SteeringRoutes::patch_trajectory(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const std::int64_t run = parse_integer("the run", request.captures[1]);
  const std::int64_t clone = parse_integer("the clone", request.captures[2]);
  const auto change = decode<TrajectoryChange>(co_await request.read_body(kMaxMessageBytes));
  const auto read = [&](Transaction& tx, const ProjectId& id) {
    auto found = trajectories::list_from(tx, id, run, clone, 1);
    if (found.empty() || found.front().run != run || found.front().clone != clone) {
      throw HttpError(Status::not_found,
                      "the project has no trajectory {}/{} (run/clone, each from 0)", run, clone);
    }
    return found.front();
  };
  const auto decide = [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require_settled(tx, member, request.captures[0]);
    const TrajectoryStatus before = read(tx, id);
    TrajectoryEdit edit{
        .kind = change.stop ? EditKind::halt : EditKind::restart, .run = run, .first_clone = clone};
    if (!change.stop && change.new_velocities.value_or(false)) edit.redraw_gen = before.gens;
    return {.action = fmt::format("{} {} run {} clone {}", change.stop ? "stopped" : "restarted",
                                  request.captures[0], run, clone),
            .change = {.project = id, .trajectories = {edit}}};
  };
  const ProjectId id = (co_await access.steering.make(member, decide)).value_or(ProjectId());
  const auto after = co_await database.read([&](Transaction& tx) { return read(tx, id); });
  co_return json_response(TrajectoryList{.trajectories = {after}});
}

void SteeringRoutes::add_to(Router& router) const {
  router.add("POST", route::kRuns, &SteeringRoutes::post_runs, *this);
  router.add("POST", route::kExtensions, &SteeringRoutes::post_extension, *this);
  router.add("PATCH", route::kTrajectory, &SteeringRoutes::patch_trajectory, *this);
  router.add("GET", route::kTrajectories, &SteeringRoutes::get_trajectories, *this);
}

}  // namespace foldpost
