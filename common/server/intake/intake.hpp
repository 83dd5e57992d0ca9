#pragma once

#include "common/server/admission/gate.hpp"
#include "common/server/intake/desk.hpp"
#include "common/server/intake/uploads.hpp"

namespace foldpost {

/// The one path by which a result comes in: on the origin or a collector, from a host or
/// forwarded. It checks the signatures and takes the files, and `desk` decides.
class Intake {
 public:
  struct Parts {
    std::string server;
    PrivateKey key;
    DirectoryFile& directory;
    const os::Clock& clock;
    Gate& gate;
    BlobStore& blobs;
    Uploads& uploads;
    net::Workers& disk_workers;
    fs::path scratch;
    Desk& desk;
  };

  explicit Intake(Parts parts) : parts_(std::move(parts)) {}

  Task<OfferReply> offer(Offer offer, net::Request& request);
  /// The body of `request` is the stream of a result that was offered, from `offset` on.
  Task<OfferReply> upload(Hash manifest, std::int64_t offset, net::Request& request);

 private:
  /// An offer whose files we have just asked for. Its upload need not be examined all over again.
  struct Invitation {
    Parcel parcel;
    std::int64_t directory_version;
    Instant made_at;
  };
  using Invitee = std::pair<Hash, PublicKey>;

  /// Gives the answer, unless the files are wanted.
  Task<std::expected<Invitation, OfferReply>> examine(Offer offer, net::Request& request);
  void remember(const PublicKey& sender, Invitation invitation);
  std::optional<Parcel> take_invitation(const Invitee& invitee);
  Task<OfferReply> finish(const Parcel& parcel, Upload& upload);

  Parts parts_;
  /// Checking a state takes memory, so only so many are checked at once.
  std::array<std::mutex, 4> inspectors_;
  std::atomic<std::size_t> next_inspector_ = 0;
  std::mutex mutex_;
  std::map<Invitee, Invitation> invitations_;
};

}  // namespace foldpost
