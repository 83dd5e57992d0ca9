#pragma once

#include <optional>
#include <vector>

#include "common/delivery/handover.hpp"
#include "common/os/disk.hpp"

namespace foldpost {

/// A unit that has no receipt or refusal yet. Without a manifest it is still to be computed; with
/// one it waits to be delivered.
struct HeldUnit {
  Signed<Ticket> ticket;
  std::optional<Signed<Manifest>> manifest;
};

/// What is kept of a unit once a server has answered for it: one of the last two.
struct SettledUnit {
  Envelope ticket;
  Envelope manifest;
  std::optional<Envelope> receipt;
  std::optional<Envelope> refusal;
};
FOLDPOST_FIELDS(SettledUnit, ticket, manifest, receipt, refusal)

/// A host's units on disk. A unit's stage is which of its files exist, and each appears atomically,
/// so a start after any crash finds every queue again. Each unit is one thread's at a time.
class UnitStore {
 public:
  UnitStore(os::Disk& disk, const fs::path& client_folder);

  /// Oldest first. One whose files are damaged is logged and left alone.
  [[nodiscard]] std::vector<HeldUnit> held() const;
  [[nodiscard]] std::vector<SettledUnit> settled() const;
  /// Removes what a crash left of units that were settled, or never saved.
  void tidy();

  /// False if we have had this ticket before.
  bool add(const Signed<Ticket>& ticket);
  /// Where the core keeps its checkpoints and leaves the result's files.
  [[nodiscard]] fs::path work_folder(const TicketId& id) const;
  /// Makes the files durable, then the manifest. There is never a second for the ticket.
  void finish(const Signed<Manifest>& manifest);

  /// The only two ways to drop a result.
  void settle(const Parcel& parcel, const Signed<Receipt>& receipt);
  void settle(const Parcel& parcel, const Signed<Refusal>& refusal);

 private:
  [[nodiscard]] fs::path outcome_file(std::string_view id) const;
  void keep_outcome(const TicketId& id, const SettledUnit& outcome);

  os::Disk& disk_;
  fs::path units_;
  fs::path outcomes_;
};

}  // namespace foldpost
