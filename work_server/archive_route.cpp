#include "common/protocol/steering_messages.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/storage/file_owners.hpp"
#include "work_server/project_access.hpp"
#include "work_server/staff_api.hpp"

namespace foldpost {
namespace {

/// Lets go of one file of a used result. Empty if that was done before.
std::optional<FileRef> let_go(Transaction& tx, const ProjectId& project, const ResultFile& file) {
  const auto unit = tx.row<Hash, bool>(
      "SELECT manifest, units.gen + 1 = trajectories.gen FROM units JOIN trajectories USING "
      "(project, run, clone)"
      " WHERE project = $1 AND units.ticket = $2",
      project, file.ticket);
  if (!unit) throw BadInput("ticket {} is no unit of this project", file.ticket);
  const auto& [manifest, is_latest] = *unit;
  if (file.name != file_name::kFrames && (file.name != file_name::kState || is_latest)) {
    throw BadInput("only frames, and states other than a trajectory's latest, can be archived");
  }
  if (tx.change("INSERT INTO archived_files VALUES ($1, $2) ON CONFLICT DO NOTHING", file.ticket,
                file.name) == 0)
    return std::nullopt;
  const auto files = Journal::get(tx, manifest).peek<Manifest>().files;
  const auto archived = result_queue::archived_files(tx, file.ticket);
  const FileRef& gone = require_file(files, file.name);
  // An empty frames file and an empty globals file are one and the same.
  const auto still_needs_it = [&](const FileRef& other) {
    return other.sha256 == gone.sha256 && !std::ranges::contains(archived, other.name);
  };
  if (std::ranges::none_of(files, still_needs_it)) file_owners::release(tx, file.ticket, {gone});
  return gone;
}

Task<net::Response> post_archive(Node& node, net::Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  const auto asked = decode<ArchiveRequest>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of files", asked.files.size(), 0, ArchiveRequest::kMaxFiles);
  const std::vector<FileRef> gone = co_await node.database.transact([&](Transaction& tx) {
    const ProjectId id = require_project(tx, node, staffer, request.captures[0]);
    std::vector<FileRef> files;
    for (const ResultFile& each : asked.files) {
      if (auto file = let_go(tx, id, each)) files.push_back(*std::move(file));
    }
    staffer.record(tx, fmt::format("archived {} of the project {}",
                                   count_of(std::ssize(files), "file"), request.captures[0]));
    return files;
  });
  co_await node.disk_workers.run(
      [&] { file_owners::remove_unowned(node.database, node.blobs, gone); });
  co_return net::json_response(ArchiveReply{.files = std::ssize(gone), .bytes = total_size(gone)});
}

}  // namespace

void add_archive_route(net::Router& router, Node& node) {
  router.add("POST", route::kArchive, std::bind_front(post_archive, std::ref(node)));
}

}  // namespace foldpost
