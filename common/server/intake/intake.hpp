#pragma once

#include "common/link/directory_file.hpp"
#include "common/net/router.hpp"
#include "common/os/clock.hpp"
#include "common/server/intake/rules.hpp"
#include "common/server/intake/uploads.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// The one path by which a result is accepted: on the origin or a collector, from a host or
/// forwarded. Every step is safe to repeat.
class Intake {
 public:
  struct Parts {
    std::string server;
    PrivateKey key;
    const os::Clock& clock;
    DirectoryFile& directory;
    Database& database;
    Journal& journal;
    BlobStore& blobs;
    Uploads& uploads;
    net::Workers& disk_workers;
  };

  explicit Intake(Parts parts) : parts_(std::move(parts)) {}

  Task<OfferReply> offer(Offer offer, PublicKey sender);
  /// The body of `request` is the stream of a result that was offered, from `offset` on.
  Task<OfferReply> upload(Hash manifest, std::int64_t offset, net::Request& request);

 private:
  struct Body {
    std::int64_t offset;
    net::Request* request;
  };

  Task<OfferReply> receive(Offer offer, PublicKey sender, std::optional<Body> body);
  Task<OfferReply> finish(const Parcel& parcel, Upload& upload);

  /// Empty if the files are wanted.
  std::optional<OfferReply> answer_without_files(Transaction& tx, const Parcel& parcel, Time now);
  OfferReply accept(Transaction& tx, const Parcel& parcel, Time now);
  OfferReply decline(Transaction& tx, const Parcel& parcel, const Fault& fault);
  /// For an offer that proves nothing about its ticket, and so leaves no record.
  [[nodiscard]] OfferReply turn_away(const Offer& offer, const Fault& fault) const;

  [[nodiscard]] bool may_refuse(const std::string& origin, const Fault& fault) const;
  [[nodiscard]] Signed<Refusal> refusal(const TicketId& ticket, const Hash& manifest,
                                        const Fault& fault) const;

  Parts parts_;
};

}  // namespace foldpost
