#include "common/server/intake/offer_handler.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"
#include "common/server/intake/record_signer.hpp"

namespace foldpost {
namespace {

void require_fit(const Request& request, std::int64_t bytes_due) {
  if (request.body_size > bytes_due)
    throw HttpError(Status::too_large, "the body is longer than the manifest says");
}

std::optional<std::int64_t> end_of(const Parcel& parcel) {
  return parcel.is_state_only ? std::optional(total_size(parcel.files())) : std::nullopt;
}

}  // namespace

Task<OfferReply> OfferHandler::receive(Offer offer, std::optional<std::int64_t> offset,
                                       Request& request) {
  const auto& [self, clock, admission, signatures, blobs, uploads, workers, scratch, judge] =
      parts_;
  const PublicKey sender = request.caller();
  const auto directory = self.directory.current();
  if (self.is_retired()) co_return RetryAfter{.reason = "this server's key is retired"};

  // Check the signatures, and ask whether the files are wanted.
  auto examined = offset ? examined_.take(offer, sender, *directory, clock.steady()) : std::nullopt;
  auto parcel = examined ? std::expected<Parcel, Fault>(*examined)
                         : authenticate(offer, sender, self.name, *directory, signatures);
  if (!parcel) co_return RecordSigner::of(self, clock.now()).turn_away(offer, parcel.error());
  request.about = fmt::format("ticket {}: ", parcel->ticket->id);
  if (!examined) {
    auto answer = co_await judge.consider(*parcel);
    if (answer && !std::holds_alternative<SendFrom>(*answer)) co_return *std::move(answer);
    parcel->is_state_only = answer.has_value();
  }

  // Find room for them, and take what this request brings.
  const std::int64_t size = total_size(parcel->files());
  std::shared_ptr<Upload> upload;
  const auto permit = co_await workers.run([&] {
    auto granted = offset ? admission.begin_upload(request, std::min(request.body_size, size))
                          : admission.check_upload(request, size);
    if (granted) upload = uploads.hold(*parcel, sender);
    return granted;
  });
  if (!permit) co_return permit.error();
  if (!upload) co_return RetryAfter{.reason = "this result is being stored", .after = 1s};
  std::optional<StoredFiles> stored;
  const auto store_if_whole = [&] {
    if (upload->offset() == size) stored = store(*parcel, *upload);
  };
  if (offset == upload->offset() && request.body_size > 0) {
    require_fit(request, size - upload->offset());
    co_await request.stream_body(workers, [&](std::string_view bytes) {
      upload->append(bytes);
      (*permit)->note_moved(std::ssize(bytes));
      store_if_whole();
    });
  } else if (upload->offset() == size) {
    co_await workers.run(store_if_whole);
  }
  if (!stored) {
    if (!offset) examined_.remember(*parcel, sender, *directory, clock.steady());
    co_return SendFrom{.offset = upload->offset(), .until = end_of(*parcel)};
  }
  if (stored->setback) co_return *stored->setback;

  // Sign the receipt or the refusal. After "retry" the bytes stay, to spare a second upload.
  const OfferReply reply = co_await judge.conclude(*parcel, stored->fault, stored->mark);
  if (stored->has_left_files && !std::holds_alternative<RetryAfter>(reply))
    co_await workers.run([&] { upload->discard(); });
  co_return reply;
}

// Files before rows: a crash in between leaves an orphan file, never a receipt without data.
OfferHandler::StoredFiles OfferHandler::store(const Parcel& parcel, Upload& upload) try {
  if (const auto damaged = upload.seal()) {
    upload.discard();
    return {
        .setback = SendFrom{
            .reason = fmt::format("the {} file does not match its hash in the manifest", *damaged),
            .until = end_of(parcel)}};
  }
  const BlobStore::Mark mark = parts_.blobs.mark();
  const auto fault = inspect(parcel, upload);
  if (!fault) upload.commit_to(parts_.blobs);
  return {.fault = fault, .mark = mark, .has_left_files = upload.has_files()};
} catch (const StoreUnavailable& failure) {
  spdlog::error("ticket {}: {}", parcel.ticket->id, failure.what());
  return {.setback = RetryAfter{.reason = kStoreIsDown}};
}

std::optional<Fault> OfferHandler::inspect(const Parcel& parcel, const Upload& upload) {
  if (!steps_count(parcel.ticket->unit, parcel.manifest->steps)) return std::nullopt;
  const std::scoped_lock turn(inspectors_.at(next_inspector_++ % inspectors_.size()));
  return inspect_state(parcel, upload.open(file_name::kState), parts_.scratch);
}

Task<Response> OfferHandler::post_offer(Request& request) {
  parts_.admission.pace(request);
  const auto offer = co_await parts_.admission.read<Offer>(request);
  const OfferReply reply = co_await receive(offer.message, std::nullopt, request);
  co_return Response{.body = encode_reply(reply)};
}

Task<Response> OfferHandler::put_result(Request& request) {
  const Hash manifest = Hash::parse(request.captures[0]);
  const std::int64_t offset = request.integer("offset");
  auto offer = examined_.find(manifest, request.caller());
  if (!offer) throw HttpError(Status::not_found, "offer the result before uploading it");
  const OfferReply reply = co_await receive(*std::move(offer), offset, request);
  co_return Response{.body = encode_reply(reply)};
}

void OfferHandler::add_routes(Router& router) {
  router.add("POST", route::kOffers, &OfferHandler::post_offer, this);
  router.add("PUT", route::kResult, &OfferHandler::put_result, this);
}

}  // namespace foldpost
