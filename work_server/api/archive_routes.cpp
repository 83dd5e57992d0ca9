#include "common/protocol/steering_messages.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

/// Gives up one file of a used result. Empty if that was done before.
std::optional<FileRef> archive(Transaction& tx, const ProjectId& project, const ResultFile& file) {
  const auto unit = trajectories::find_used(tx, project, file.ticket);
  if (!unit) throw BadInput("ticket {} is no unit of this project", file.ticket);
  const auto& [manifest, is_latest] = *unit;
  if (file.name != file_name::kFrames && (file.name != file_name::kState || is_latest)) {
    throw BadInput("only frames, and states other than a trajectory's latest, can be archived");
  }
  if (!result_queue::archive_file(tx, file.ticket, file.name)) return std::nullopt;
  const auto files = journal_table::get(tx, manifest).peek<Manifest>().files;
  const auto archived = result_queue::archived_files(tx, file.ticket);
  const FileRef& gone = require_file(files, file.name);
  // An empty frames file and an empty globals file are one and the same.
  const auto still_needs_it = [&](const FileRef& other) {
    return other.sha256 == gone.sha256 && !std::ranges::contains(archived, other.name);
  };
  if (std::ranges::none_of(files, still_needs_it)) file_owners::release(tx, file.ticket, {gone});
  return gone;
}

}  // namespace

Task<Response> ArchiveRoutes::post_archive(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto asked = decode<ArchiveRequest>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of files", asked.files.size(), 0, ArchiveRequest::kMaxFiles);
  const std::vector<FileRef> gone = co_await database.transact([&](Transaction& tx) {
    const ProjectId id = access.require(tx, member, request.captures[0]);
    std::vector<FileRef> files;
    for (const ResultFile& each : asked.files) {
      if (auto file = archive(tx, id, each)) files.push_back(*std::move(file));
    }
    member.record(tx, fmt::format("archived {} of the project {}",
                                  count_of(std::ssize(files), "file"), request.captures[0]));
    return files;
  });
  co_await disk_workers.run([&] { file_owners::remove_unowned(database, blobs, gone); });
  co_return json_response(ArchiveReply{.files = std::ssize(gone), .bytes = total_size(gone)});
}

void ArchiveRoutes::add_to(Router& router) const {
  router.add("POST", route::kArchive, &ArchiveRoutes::post_archive, *this);
}

}  // namespace foldpost
