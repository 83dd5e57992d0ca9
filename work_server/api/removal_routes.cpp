#include "work_server/api/routes.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/disk_quotas.hpp"

namespace foldpost {
namespace {

ProjectContents contents_of(Transaction& tx, const ProjectId& id) {
  ProjectContents contents{.name = projects::settings(tx, id).name,
                           .units = trajectories::count_units(tx, id),
                           .units_out = projects::queue_of(tx, id).out,

                           .latest_export = projects::latest_export(tx, id)};
  for (const auto& run : projects::run_sizes(tx, id)) contents.trajectories += run.clones;
  for (const ProjectDisk& each : disk_of_projects(tx)) {
    if (each.project == contents.name) contents.bytes = each.bytes;
  }
  return contents;
}

}  // namespace

Task<Response> RemovalRoutes::put_export(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  auto note = decode<ExportNote>(co_await request.read_body(kMaxMessageBytes));
  note.at = member.now;
  note.by = member.name;
  co_await database.transact([&](Transaction& tx) {
    projects::note_export(tx, access.require(tx, member, request.captures[0]), note);
  });
  co_return json_response(note);
}

Task<Response> RemovalRoutes::get_contents(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    return contents_of(tx, access.require(tx, member, request.captures[0]));
  }));
}

Task<Response> RemovalRoutes::delete_project(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const std::string name = request.captures[0];
  ProjectContents contents = co_await database.read(
      [&](Transaction& tx) { return contents_of(tx, access.require(tx, member, name)); });
  co_await access.steering.make(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require_settled(tx, member, name);
    contents.units = trajectories::count_units(tx, id);
    if (contents.units_not_exported() > 0 && !request.query.contains("discard")) {
      throw HttpError(Status::conflict,
                      "no export of the whole of {} has {} of its {}: export it first or, to lose "
                      "them, add --discard",
                      name, with_commas(contents.units_not_exported()),
                      count_of(contents.units, "unit"));
    }
    return {.action = "removed the project " + name,
            .change = {.project = id, .removes_project = true}};
  });
  co_await disk_workers.run([&] { remover.finish_all({}); });
  contents.is_removed = true;
  co_return json_response(contents);
}

void RemovalRoutes::add_to(Router& router) const {
  router.add("PUT", route::kExport, &RemovalRoutes::put_export, *this);
  router.add("GET", route::kContents, &RemovalRoutes::get_contents, *this);
  router.add("DELETE", route::kProject, &RemovalRoutes::delete_project, *this);
}

}  // namespace foldpost
