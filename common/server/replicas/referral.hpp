#pragma once

// A replica takes a result's files itself, and refers the decisions to the process that leads.

#include "common/server/intake/offer_judge.hpp"
#include "common/server/replicas/leader_link.hpp"

namespace foldpost {

class RemoteJudge final : public OfferJudge {
 public:
  explicit RemoteJudge(LeaderLink& leader) : leader_(leader) {}

  Task<std::optional<OfferReply>> consider(Parcel parcel) override;
  Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                            BlobStore::Mark mark) override;

 private:
  LeaderLink& leader_;
};

/// The leader's side.
struct ReferralRoute {
  void add_to(Router& router) const;
  Task<Response> post_referral(Request& request) const;

  PublicKey own_key;
  BlobStore& blobs;
  net::Workers& disk_workers;
  OfferJudge& judge;
};

}  // namespace foldpost
