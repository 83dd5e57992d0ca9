#include "common/protocol/steering_messages.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

/// Empty if it has been archived before.
std::optional<FileRef> file_to_archive(Transaction& tx, const ProjectId& project,
                                       const ResultFile& file) {
  const auto unit = trajectories::find_used(tx, project, file.ticket);
  if (!unit) throw BadInput("ticket {} is no unit of this project", file.ticket);
  const auto& [manifest, is_latest] = *unit;
  if (file.name != file_name::kFrames && (file.name != file_name::kState || is_latest)) {
    throw BadInput("only frames, and states other than a trajectory's latest, can be archived");
  }
  const auto held = result_queue::files_to_hold(tx, manifest);
  const FileRef* found = find_file(held, file.name);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

}  // namespace

Task<Response> ArchiveRoutes::post_archive(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto asked = decode<ArchiveRequest>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of files", asked.files.size(), 0, ArchiveRequest::kMaxFiles);
  std::vector<FileRef> gone;
  co_await access.steering.make(member, [&](Transaction& tx) -> Steering::Decision {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    StaffChange change;
    for (const ResultFile& each : asked.files) {
      const auto file = file_to_archive(tx, id, each);
      if (!file) continue;
      gone.push_back(*file);
      change.archived.push_back(each);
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
