#include "common/server/routes/routes.hpp"
#include "common/server/store/receive_file.hpp"

namespace foldpost {

Task<Response> SegmentRoute::put_segment(Request& request) const {
  require_server(request, self, "store a segment");
  const Hash hash = Hash::parse(request.captures[0]);
  request.require_body_within(kMaxSegmentBytes);
  const auto pass =
      co_await disk_workers.run([&] { return admission.begin_upload(request, request.body_size); });
  if (!pass) throw HttpError(Status::unavailable, "{}", pass.error().reason);
  co_await receive_file(request, hash, blobs, disk, disk_workers, scratch);
  co_return Response{.body = "{}"};
}

void SegmentRoute::add_to(Router& router) const {
  router.add("PUT", route::kSegment, &SegmentRoute::put_segment, *this);
}

}  // namespace foldpost
