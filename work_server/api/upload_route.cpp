#include "common/server/store/receive_file.hpp"
#include "work_server/api/group_access.hpp"
#include "work_server/api/routes.hpp"

namespace foldpost {

Task<Response> UploadRoute::put_blob(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const Hash hash = Hash::parse(request.captures[0]);
  require_between("the file's size", request.body_size, 1, kMaxInputBytes);
  if (const auto& group = member.group) {
    co_await database.transact([&](Transaction& tx) {
      require_own_group(tx, member);
      quotas.admit_upload(tx, *group, {.sha256 = hash, .size = request.body_size}, member.now);
    });
  }
  const auto pass =
      co_await disk_workers.run([&] { return admission.begin_upload(request, request.body_size); });
  if (!pass)
    throw HttpError(Status::unavailable, "{}: 'foldpost status' says more", pass.error().reason);
  co_await receive_file(request, hash, blobs, disk, disk_workers, scratch_folder);
  co_return Response{.body = "{}"};
}

void UploadRoute::add_to(Router& router) const {
  router.add("PUT", route::kStaffBlob, &UploadRoute::put_blob, *this);
}

}  // namespace foldpost
