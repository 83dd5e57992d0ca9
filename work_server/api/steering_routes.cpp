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
  auto addition = decode<RunAddition>(co_await request.read_body(kMaxStaffMessageBytes));
  const auto count = std::ssize(addition.runs) + std::ssize(addition.from);
  require_between("the number of runs to add", count, 1, kMaxRuns);
  // The states are rewritten beside the writer. Clean-up leaves new files alone for days.
  co_await database.read([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    for (const UnitPlace& place : addition.from)
      addition.runs.push_back(brancher.branch_from(tx, id, place));
  });
  const auto uploaded =
      co_await disk_workers.run([&] { return UploadedFiles(blobs, addition.runs); });
  co_return co_await access.change([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    const ProjectSettings settings = settings_to_grow(tx, id);
    ProjectSettings of_new = settings;
    of_new.clones = addition.clones.value_or(settings.clones);
    of_new.gens = addition.gens.value_or(settings.gens);
    check_settings(of_new);
    const ProjectStatus before = projects::status(tx, id, clock.now());
    require_between("the number of runs", std::ssize(before.runs) + count, 1, kMaxRuns);
    require_between("the number of trajectories", before.trajectories + (count * of_new.clones), 1,
                    kMaxTrajectories);
    for (const RunSpec& run : addition.runs) {
      check_run(settings, run);
      uploaded.require(run);
      projects::add_run(tx, id, run, of_new.clones, of_new.trajectory_steps());
    }
    budget_tables::note_new_runs(tx, id);
    member.record(tx,
                  fmt::format("added {} to the project {}", count_of(count, "run"), settings.name));
    return id;
  });
}

Task<Response> SteeringRoutes::post_extension(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto extension = decode<Extension>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of gens to add", extension.gens, 1, kMaxGens);
  co_return co_await access.change([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    ProjectSettings settings = settings_to_grow(tx, id);
    if (!extension.run) settings.gens += extension.gens;
    check_settings(settings);
    const auto steps = trajectories::extend(tx, id, extension.run, extension.gens * settings.steps);
    if (!steps)
      throw HttpError(Status::not_found, "the project has no run {}", extension.run.value_or(0));
    require_between("a trajectory's gens", *steps / settings.steps, 1, kMaxGens);
    projects::save_settings(tx, id, settings);
    member.record(tx, fmt::format("extended the project {}: {}", settings.name, encode(extension)));
    return id;
  });
}

Task<Response> SteeringRoutes::get_trajectories(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    return TrajectoryList{.trajectories = trajectories::list_from(tx, id, request.integer("run"),
                                                                  request.integer("clone"),
                                                                  kTrajectoriesInPage)};
  }));
}

Task<Response> SteeringRoutes::patch_trajectory(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const std::int64_t run = parse_integer("the run", request.captures[1]);
  const std::int64_t clone = parse_integer("the clone", request.captures[2]);
  const auto change = decode<TrajectoryChange>(co_await request.read_body(kMaxMessageBytes));
  const TrajectoryList after = co_await database.transact([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    if (change.stop) {
      trajectories::halt(tx, id, run, clone, Halt::stopped);
    } else {
      trajectories::restart(tx, id, run, clone, change.new_velocities.value_or(false));
    }
    TrajectoryList changed{.trajectories = trajectories::list_from(tx, id, run, clone, 1)};
    if (!std::ranges::any_of(changed.trajectories, [&](const auto& found) {
          return found.run == run && found.clone == clone;
        })) {
      throw HttpError(Status::not_found,
                      "the project has no trajectory {}/{} (run/clone, each from 0)", run, clone);
    }
    member.record(tx, fmt::format("{} {} run {} clone {}", change.stop ? "stopped" : "restarted",
                                  request.captures[0], run, clone));
    access.scheduler.reload(tx, id, clock.now());
    return changed;
  });
  co_return json_response(after);
}

void SteeringRoutes::add_to(Router& router) const {
  router.add("POST", route::kRuns, &SteeringRoutes::post_runs, *this);
  router.add("POST", route::kExtensions, &SteeringRoutes::post_extension, *this);
  router.add("PATCH", route::kTrajectory, &SteeringRoutes::patch_trajectory, *this);
  router.add("GET", route::kTrajectories, &SteeringRoutes::get_trajectories, *this);
}

}  // namespace foldpost
