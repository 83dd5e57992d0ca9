#include "common/server/processes/referral.hpp"

namespace foldpost {
namespace {

constexpr auto kReferrals = "/v1/referrals";

struct Referral {
  /// The aide has checked its signatures, and who sent it.
  Offer offer;
  bool has_files = false;
  std::optional<Fault> fault;
};
FOLDPOST_FIELDS(Referral, offer, has_files, fault)

Task<OfferReply> refer(Relay& relay, std::string referral) {
  net::Call call{.method = "POST", .target = kReferrals, .body = std::move(referral)};
  const net::Reply reply = co_await relay.send(std::move(call));
  reply.require_success();
  co_return decode_reply(reply.body);
}

Task<OfferReply> decide(Depot& depot, Desk& desk, Referral referral) {
  const Parcel parcel{.ticket = Signed<Ticket>::recall(referral.offer.ticket),
                      .manifest = Signed<Manifest>::recall(referral.offer.manifest),
                      .receipt = referral.offer.receipt.transform(Signed<Receipt>::recall)};
  if (!referral.has_files) co_return (co_await desk.consider(parcel)).value_or(SendFrom());
  const BlobStore::Mark mark = depot.blobs.mark();
  const bool is_whole = co_await depot.disk_workers.run(
      [&] { return referral.fault || depot.blobs.has_all(parcel.manifest->files); });
  if (!is_whole)
    throw Error(
        "another process has stored a result that is not in our store: check that both use the "
        "same one");
  co_return co_await desk.conclude(parcel, referral.fault, mark);
}

Task<net::Response> post_referral(Depot& depot, Desk& desk, net::Request& request) {
  if (request.caller() != depot.folder.key.public_key()) {
    throw net::HttpError(net::Status::forbidden,
                         "only this server's own processes may refer a result");
  }
  auto referral = decode<Referral>(co_await request.read_body(2 * kMaxMessageBytes));
  co_return net::Response{.body = encode_reply(co_await decide(depot, desk, std::move(referral)))};
}

}  // namespace

Task<std::optional<OfferReply>> LeadersDesk::consider(Parcel parcel) {
  std::string referral = encode(Referral{.offer = parcel.offer()});
  const OfferReply reply = co_await refer(relay_, std::move(referral));
  co_return std::holds_alternative<SendFrom>(reply) ? std::nullopt : std::optional(reply);
}

Task<OfferReply> LeadersDesk::conclude(Parcel parcel, std::optional<Fault> fault,
                                       BlobStore::Mark /*mark*/) {
  return refer(relay_, encode(Referral{
                           .offer = parcel.offer(), .has_files = true, .fault = std::move(fault)}));
}

void add_referral_route(net::Router& router, Depot& depot, Desk& desk) {
  router.add("POST", kReferrals, std::bind_front(post_referral, std::ref(depot), std::ref(desk)));
}

}  // namespace foldpost
