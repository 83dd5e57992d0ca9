#pragma once

// An aide takes a result's files itself, and refers the decisions to the process that leads.

#include "common/server/processes/relay.hpp"

namespace foldpost {

class LeadersDesk final : public Desk {
 public:
  explicit LeadersDesk(Relay& relay) : relay_(relay) {}

  Task<std::optional<OfferReply>> consider(Parcel parcel) override;
  Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                            BlobStore::Mark mark) override;

 private:
  Relay& relay_;
};

/// The leader's side.
void add_referral_route(net::Router& router, Depot& depot, Desk& desk);

}  // namespace foldpost
