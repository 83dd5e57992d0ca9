#include "common/protocol/steering_messages.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/projects/sealed_units.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

/// What the records say of the units that are asked for. Only sealed ones need it.
using SealedUnits = std::map<TicketId, std::pair<Unit, Manifest>>;

struct HeldUnit {
  std::vector<FileRef> files;
  bool is_latest = false;
  bool is_sealed = false;
};

HeldUnit find_unit(Transaction& tx, const ProjectId& project, const TicketId& ticket,
                   const SealedUnits& sealed) {
  if (const auto unit = trajectories::find_used(tx, project, ticket))
    return {.files = result_queue::files_to_hold(tx, std::get<Hash>(*unit)),
            .is_latest = std::get<bool>(*unit)};
  if (const auto found = sealed.find(ticket); found != sealed.end()) {
    const auto& [unit, manifest] = found->second;
    const auto head = trajectories::head_of(tx, unit);
    if (head && unit.project == project && sealed_units::ticket_at(tx, unit) == ticket)
      return {.files = sealed_files::held_by(tx, ticket, manifest.files),
              .is_latest = head->gen == unit.gen + 1,
              .is_sealed = true};
  }
  throw BadInput("ticket {} is no unit of this project", ticket);
}

}  // namespace

Task<Response> ArchiveRoutes::post_archive(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto asked = decode<ArchiveRequest>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of files", asked.files.size(), 0, ArchiveRequest::kMaxFiles);
  SealedUnits sealed;
  co_await database.read([&](Transaction& tx) {
    access.require(tx, member, request.captures[0]);
    for (const ResultFile& each : asked.files) {
      // Also those that are not sealed yet, as they may be by the time of the change.
      const TicketRecords records = segments.find(tx, each.ticket, access.server);
      if (records.history().verdict() != nullptr)
        sealed.try_emplace(each.ticket, records.ticket().unit, judged_manifest_of(records));
    }
  });
  std::vector<FileRef> gone;
  co_await access.steering.make(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    StaffChange change{.project = id};
    for (const ResultFile& each : asked.files) {
      const HeldUnit unit = find_unit(tx, id, each.ticket, sealed);
      if (each.name != file_name::kFrames && (each.name != file_name::kState || unit.is_latest))
        throw BadInput("only frames, and states other than a trajectory's latest, can be archived");
      const FileRef* file = find_file(unit.files, each.name);
      if (file == nullptr) continue;
      gone.push_back(*file);
      change.archived.emplace_back(each.ticket, each.name,
                                   unit.is_sealed ? std::optional(*file) : std::nullopt);
    }
    return {.action = fmt::format("archived {} of the project {}",
                                  count_of(std::ssize(gone), "file"), request.captures[0]),
            .change = std::move(change)};
  });
  co_await disk_workers.run([&] { file_owners::remove_unowned(database, blobs, gone); });
  co_return json_response(ArchiveReply{.files = std::ssize(gone), .bytes = total_size(gone)});
}

void ArchiveRoutes::add_to(Router& router) const {
  router.add("POST", route::kArchive, &ArchiveRoutes::post_archive, *this);
}

}  // namespace foldpost
