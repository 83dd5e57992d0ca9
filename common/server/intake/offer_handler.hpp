#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/intake/examined_offers.hpp"
#include "common/server/intake/offer_judge.hpp"
#include "common/server/intake/uploads.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// The one path by which a result comes in: on the origin or a collector, from a host or
/// forwarded. Any thread may call it.
class OfferHandler {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Admission& admission;
    const SignatureCache& signatures;
    BlobStore& blobs;
    Uploads& uploads;
    net::Workers& disk_workers;
    fs::path scratch;
    OfferJudge& judge;
  };

  explicit OfferHandler(Parts parts) : parts_(std::move(parts)) {}

  void add_routes(Router& router);

 private:
  /// What became of a whole upload.
  struct StoredFiles {
    /// If it cannot be judged yet.
    std::optional<OfferReply> setback;
    std::optional<Fault> fault;
    BlobStore::Mark mark = 0;
    bool has_left_files = false;
  };

  Task<Response> post_offer(Request& request);
  Task<Response> put_result(Request& request);
  /// With an `offset`, the body of `request` is the result's files from there on.
  Task<OfferReply> receive(Offer offer, std::optional<std::int64_t> offset, Request& request);

  // These two block.
  std::optional<Fault> inspect(const Parcel& parcel, const Upload& upload);
  StoredFiles store(const Parcel& parcel, Upload& upload);

  Parts parts_;
  ExaminedOffers examined_;
  /// Checking a state takes memory, so only so many are checked at once.
  std::array<std::mutex, 4> inspectors_;
  std::atomic<std::size_t> next_inspector_ = 0;
};

}  // namespace foldpost
