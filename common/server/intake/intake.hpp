#pragma once

#include "common/server/admission/gate.hpp"
#include "common/server/intake/clerk.hpp"
#include "common/server/intake/uploads.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/journal/peers.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// The one path by which a result is accepted: on the origin or a collector, from a host or
/// forwarded. Every step is safe to repeat.
class Intake {
 public:
  struct Parts {
    std::string server;
    PrivateKey key;
    DirectoryFile& directory;
    Peers& peers;
    Gate& gate;
    Database& database;
    Journal& journal;
    BlobStore& blobs;
    Uploads& uploads;
    net::Workers& disk_workers;
    /// Says so if the result's files should go to another server.
    std::function<std::optional<RetryAfter>(const Parcel&)> send_elsewhere;
  };

  explicit Intake(Parts parts) : parts_(std::move(parts)) {}

  Task<OfferReply> offer(Offer offer, net::Request& request);
  /// The body of `request` is the stream of a result that was offered, from `offset` on.
  Task<OfferReply> upload(Hash manifest, std::int64_t offset, net::Request& request);

  /// For what is to be signed now about a ticket of `origin`.
  [[nodiscard]] Clerk clerk(const std::string& origin) const;

 private:
  /// Bytes that come with a request, and the place that they may use.
  struct Body {
    std::int64_t offset;
    Gate::Pass* pass;
  };

  Task<OfferReply> receive(Offer offer, net::Request& request, std::optional<Body> body);
  Task<OfferReply> finish(const Parcel& parcel, Upload& upload);

  /// Puts the offer's records in the journal. Each of these two is empty if the files are wanted.
  std::optional<OfferReply> register_offer(Transaction& tx, const Parcel& parcel);
  std::optional<OfferReply> answer_without_files(Transaction& tx, const Parcel& parcel,
                                                 const Clerk& clerk);
  OfferReply accept(Transaction& tx, const Parcel& parcel, const Clerk& clerk);
  OfferReply carry_out(Transaction& tx, Decision decision);

  Parts parts_;
};

}  // namespace foldpost
