#pragma once

#include "common/server/database/database.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/intake/offer_judge.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/drain.hpp"

namespace foldpost {

/// Decides on offers in this server's database, and answers once the decision is committed.
class ReceiptWriter final : public OfferJudge {
 public:
  struct Parts {
    const Identity& self;
    Peers& peers;
    const Drain& drain;
    Database& database;
    Journal& journal;
    os::Event& results_queued;
    BlobStore& blobs;
    Segments& segments;
    /// Null on a collector.
    OwnTickets* own_tickets;
  };

  explicit ReceiptWriter(const Parts& parts) : parts_(parts) {}

  Task<std::optional<OfferReply>> consider(Parcel parcel) override;
  Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                            BlobStore::Mark mark) override;

 private:
  Parts parts_;
};

}  // namespace foldpost
