#include "common/server/depot/file_routes.hpp"

namespace foldpost {
namespace {

using net::Request;
using net::Response;

Task<Response> get_blob(Depot& depot, Request& request) {
  std::ignore = request.caller();
  const Hash hash = Hash::parse(request.captures[0]);
  // A silent store would hold up a thread for each caller.
  if (depot.gate.is_store_down()) throw net::HttpError(net::Status::unavailable, kStoreIsDown);
  const auto pass = depot.gate.begin_download(request);
  auto file = co_await depot.disk_workers.run([&] { return depot.blobs.find(hash); });
  if (!file)
    throw net::HttpError(net::Status::not_found,
                         fmt::format("{} has no file {}", depot.name(), hash));
  co_return Response{.content_type = "application/octet-stream",
                     .file = std::make_shared<os::ReadableFile>(*std::move(file)),
                     .on_sent = std::bind_front(&Gate::Pass::note_moved, pass)};
}

Task<Response> post_offer(Gate& gate, Intake& intake, Request& request) {
  gate.pace(request);
  const auto offer = co_await gate.read<Offer>(request);
  co_return Response{.body = encode_reply(co_await intake.offer(offer.message, request))};
}

Task<Response> put_result(Intake& intake, Request& request) {
  const Hash manifest = Hash::parse(request.captures[0]);
  co_return Response{
      .body = encode_reply(co_await intake.upload(manifest, request.integer("offset"), request))};
}

}  // namespace

void add_file_routes(net::Router& router, Depot& depot, Intake& intake) {
  router.add("GET", route::kBlob, std::bind_front(get_blob, std::ref(depot)));
  router.add("POST", route::kOffers,
             std::bind_front(post_offer, std::ref(depot.gate), std::ref(intake)));
  router.add("PUT", route::kResult, std::bind_front(put_result, std::ref(intake)));
}

}  // namespace foldpost
