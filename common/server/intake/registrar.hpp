#pragma once

#include "common/server/intake/clerk.hpp"
#include "common/server/intake/desk.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/journal/peers.hpp"
#include "common/server/storage/database.hpp"

namespace foldpost {

/// Rules on results by this server's database, and puts its answers on record.
class Registrar final : public Desk {
 public:
  struct Parts {
    std::string server;
    PrivateKey key;
    DirectoryFile& directory;
    Peers& peers;
    Database& database;
    Journal& journal;
    BlobStore& blobs;
    /// Says so if the result's files should go to another server.
    std::function<std::optional<RetryAfter>(const Parcel&)> send_elsewhere;
  };

  explicit Registrar(Parts parts) : parts_(std::move(parts)) {}

  Task<std::optional<OfferReply>> consider(Parcel parcel) override;
  Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                            BlobStore::Mark mark) override;

  /// For what is to be signed now about a ticket of `origin`.
  [[nodiscard]] Clerk clerk(const std::string& origin) const;

 private:
  /// Puts the offer's records in the journal. Each of these two is empty if the files are wanted.
  std::optional<OfferReply> register_offer(Transaction& tx, const Parcel& parcel);
  std::optional<OfferReply> answer_without_files(Transaction& tx, const Parcel& parcel,
                                                 const Clerk& clerk);
  OfferReply accept(Transaction& tx, const Parcel& parcel, const Clerk& clerk);
  OfferReply carry_out(Transaction& tx, Decision decision);

  Parts parts_;
};

}  // namespace foldpost
