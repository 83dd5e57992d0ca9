#pragma once

#include <list>

#include "common/server/journal/seals.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// The two servers that keep an origin's segments: itself and its first collector, or whichever
/// others are left.
std::vector<std::string> segment_keepers(const Directory& directory, const std::string& origin);

/// Reads sealed records, from our store or from a peer's. Any thread but the writer may call it,
/// and calls block. One that needs a segment which cannot be had answers 503.
class Segments {
 public:
  Segments(const Identity& self, Peers& peers, const BlobStore& blobs, std::stop_token stop)
      : self_(self), peers_(peers), blobs_(blobs), stop_(std::move(stop)) {}

  std::shared_ptr<const Segment> open(const Seal& seal);
  /// Has no records unless the ticket has been pruned. Knowing its origin spares reading others'.
  TicketRecords find_sealed(Transaction& tx, const TicketId& id,
                            const std::optional<std::string>& origin = {});
  /// From the journal, or else from a segment.
  TicketRecords find(Transaction& tx, const TicketId& id,
                     const std::optional<std::string>& origin = {});
  /// The files of a seal's results that this server keeps.
  std::vector<FileRef> files_held(Transaction& tx, const Seal& seal);

 private:
  [[nodiscard]] Segment load(const Seal& seal) const;

  const Identity& self_;
  Peers& peers_;
  const BlobStore& blobs_;
  std::stop_token stop_;
  std::mutex mutex_;
  /// The latest used first.
  std::list<std::pair<Hash, std::shared_ptr<const Segment>>> cache_;
};

}  // namespace foldpost
