#include "common/server/routes/routes.hpp"

namespace foldpost {
namespace {

/// Most of a unit's files are this small, and a socket takes so much at once.
constexpr std::int64_t kReadOnOpening = 16 * kKiB;

}  // namespace

Task<Response> DownloadRoute::get_blob(Request& request) const {
  std::ignore = request.caller();
  const Hash hash = Hash::parse(request.captures[0]);
  // A silent store would hold up a thread for each caller.
  if (admission.is_store_down()) throw HttpError(Status::unavailable, "{}", kStoreIsDown);
  const auto pass = admission.begin_download(request);
  const bool wants_all = request.header("Range").empty();
  co_return co_await disk_workers.run([&] {
    auto file = blobs.find(hash);
    if (!file) throw HttpError(Status::not_found, "{} has no file {}", server, hash);
    Response response{.content_type = "application/octet-stream"};
    if (wants_all && file->size() <= kReadOnOpening) {
      file->for_each_piece([&](std::string_view piece) { response.body += piece; });
    } else {
      response.file = std::make_shared<os::ReadableFile>(*std::move(file));
      response.on_sent = std::bind_front(&Admission::Permit::note_moved, pass);
    }
    return response;
  });
}

void DownloadRoute::add_to(Router& router) const {
  router.add("GET", route::kBlob, &DownloadRoute::get_blob, *this);
}

}  // namespace foldpost
