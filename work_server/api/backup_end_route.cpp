#include "common/server/store/file_owners.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/issuing/single_copies.hpp"

namespace foldpost {

Task<Response> BackupEndRoute::post_end(Request& request) const {
  const StaffMember member = staff.require_unlimited(request);
  const auto end = decode<BackupEnd>(co_await request.read_body(kMaxMessageBytes));
  if (end.began_at > member.now) throw BadInput("the backup cannot have begun after now");
  // A backup copies what the store lists, and does not notice a file that has gone.
  const bool lacks_files = co_await disk_workers.run([&] {
    bool has_found_any = false;
    bool lacks_sealed = false;
    for (int part = 0; part < BlobStore::kParts; ++part) {
      has_found_any |= healer.inspect(file_owners::find_absent(database, blobs, part));
      lacks_sealed = lacks_sealed || file_owners::lacks_sealed(database, blobs, part);
    }
    // Only their segments say which files those are.
    database.read_blocking([&](Transaction& tx) {
      for (auto listed = seals::next_with_files(tx, 0); lacks_sealed && listed;
           listed = seals::next_with_files(tx, listed->position)) {
        auto files = segments.files_held(tx, listed->seal);
        std::erase_if(files, [&](const FileRef& file) { return blobs.has(file.sha256); });
        has_found_any |= healer.inspect(files);
      }
    });
    return has_found_any;
  });
  if (lacks_files) {
    throw HttpError(Status::conflict,
                    "the backup lacks files that the server has lost, and is now looking for: run "
                    "it again once 'foldpost status' shows none missing");
  }
  // In steps, so that the change itself finds little left to do.
  for (bool has_more = true; has_more;) {
    has_more = co_await database.transact(
        [&](Transaction& tx) { return single_copies::remove_some_before(tx, end.began_at); });
  }
  co_await steering.make(member, [&](Transaction& /*tx*/) -> Steering::Decision {
    return {.action = "finished a backup", .change = {.backed_up_to = end.began_at}};
  });
  co_return Response{.body = "{}"};
}

void BackupEndRoute::add_to(Router& router) const {
  router.add("POST", route::kBackupEnd, &BackupEndRoute::post_end, *this);
}

}  // namespace foldpost
