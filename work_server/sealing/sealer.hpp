#pragma once

#include "common/server/pruning/pruner.hpp"

namespace foldpost {

/// Seals this server's old tickets, a few hundred of one week at a time. A ticket that is not
/// settled is left between two seals, for a later one.
struct Sealer {
  Pruner pruner;
  BlobStore& blobs;
  os::Disk& disk;
  fs::path scratch;

  /// Until a stop request.
  void run(const std::stop_token& stop) const;

 private:
  struct Run {
    Segment tickets;
    /// The last id that was looked at, if the week may have more.
    std::optional<TicketId> looked_to;
  };

  /// The earliest of our clock and our peers', so that one wrong clock closes no ticket. Empty
  /// while a collector may have a record that we lack.
  [[nodiscard]] std::optional<Time> time_to_seal_by() const;
  Run read_run(Transaction& tx, Week week, const std::optional<TicketId>& after, Time now) const;
  void seal(const Segment& tickets, const std::stop_token& stop) const;
  void seal_all_due(const std::stop_token& stop) const;
};

}  // namespace foldpost
