#include "common/server/routes/routes.hpp"

namespace foldpost {

Task<Response> DownloadRoute::get_blob(Request& request) const {
  std::ignore = request.caller();
  const Hash hash = Hash::parse(request.captures[0]);
  // A silent store would hold up a thread for each caller.
  if (admission.is_store_down()) throw HttpError(Status::unavailable, "{}", kStoreIsDown);
  const auto pass = admission.begin_download(request);
  auto file = co_await disk_workers.run([&] { return blobs.find(hash); });
  if (!file) throw HttpError(Status::not_found, "{} has no file {}", server, hash);
  co_return Response{.content_type = "application/octet-stream",
                     .file = std::make_shared<os::ReadableFile>(*std::move(file)),
                     .on_sent = std::bind_front(&Admission::Permit::note_moved, pass)};
}

void DownloadRoute::add_to(Router& router) const {
  router.add("GET", route::kBlob, &DownloadRoute::get_blob, *this);
}

}  // namespace foldpost
