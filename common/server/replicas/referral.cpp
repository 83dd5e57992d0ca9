#include "common/server/replicas/referral.hpp"

namespace foldpost {
namespace {

constexpr auto kReferrals = "/v1/referrals";

struct Referral {
  /// The replica has checked its signatures, and who sent it.
  Offer offer;
  bool has_files = false;
  std::optional<bool> is_state_only;
  std::optional<Fault> fault;
};

Task<OfferReply> refer(LeaderLink& leader, std::string referral) {
  net::Call call{.method = "POST", .target = kReferrals, .body = std::move(referral)};
  const net::Reply reply = co_await leader.send(std::move(call));
  reply.require_success();
  co_return decode_reply(reply.body);
}

Task<OfferReply> decide(const ReferralRoute& parts, Referral referral) {
  Parcel parcel = Parcel::recall(referral.offer);
  parcel.is_state_only = referral.is_state_only.value_or(false);
  if (!referral.has_files) co_return (co_await parts.judge.consider(parcel)).value_or(SendFrom());
  const BlobStore::Mark mark = parts.blobs.mark();
  const bool is_whole = co_await parts.disk_workers.run(
      [&] { return referral.fault || parts.blobs.has_all(parcel.files()); });
  if (!is_whole)
    throw Error(
        "another process has stored a result that is not in our store: check that both use the "
        "same one");
  co_return co_await parts.judge.conclude(parcel, referral.fault, mark);
}

}  // namespace

Task<std::optional<OfferReply>> RemoteJudge::consider(Parcel parcel) {
  std::string referral = encode(Referral{.offer = parcel.offer()});
  const OfferReply reply = co_await refer(leader_, std::move(referral));
  const auto* send = std::get_if<SendFrom>(&reply);
  co_return send != nullptr && !send->until ? std::nullopt : std::optional(reply);
}

Task<OfferReply> RemoteJudge::conclude(Parcel parcel, std::optional<Fault> fault,
                                       BlobStore::Mark /*mark*/) {
  return refer(leader_, encode(Referral{.offer = parcel.offer(),
                                        .has_files = true,
                                        .is_state_only = parcel.is_state_only,
                                        .fault = std::move(fault)}));
}

Task<Response> ReferralRoute::post_referral(Request& request) const {
  if (request.caller() != own_key) {
    throw HttpError(Status::forbidden, "only this server's own processes may refer a result");
  }
  auto referral = decode<Referral>(co_await request.read_body(2 * kMaxMessageBytes));
  co_return Response{.body = encode_reply(co_await decide(*this, std::move(referral)))};
}

void ReferralRoute::add_to(Router& router) const {
  router.add("POST", kReferrals, &ReferralRoute::post_referral, *this);
}

}  // namespace foldpost
