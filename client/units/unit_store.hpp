#pragma once

#include <mutex>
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

/// What is kept of a unit once a server has answered for it, with a receipt or a refusal.
struct SettledUnit {
  Envelope ticket;
  Envelope manifest;
  std::optional<Envelope> receipt;
  std::optional<Envelope> refusal;
  /// The latest word of where the result is.
  std::optional<Whereabouts> whereabouts;
  /// Its files were to stay until two servers had them.
  std::optional<bool> is_kept;
};

/// What we know of a held unit beside its ticket. Losing it loses no work.
struct UnitNotes {
  std::optional<ProjectPurpose> purpose;
  /// When the ticket came, by this machine's clock.
  std::optional<Time> taken_at;
  /// The steps in its checkpoint when its core last ended.
  std::int64_t checkpointed = 0;
  std::int64_t failures = 0;
  /// With no new checkpoint between them.
  std::int64_t failures_in_a_row = 0;
  /// A line for each failure, for the project's scientists.
  std::vector<std::string> log;
};

/// A host's units on disk. A unit's stage is which of its files exist, and each appears atomically,
/// so a start after any crash finds every queue again. Each unit is one thread's at a time.
class UnitStore {
 public:
  UnitStore(os::Disk& disk, const fs::path& client_folder);

  /// Oldest first. One whose files are damaged is logged and left alone.
  [[nodiscard]] std::vector<HeldUnit> held() const;
  /// One at a time, as there may be very many.
  void for_each_settled(const std::function<void(const SettledUnit&)>& take) const;
  /// Removes what a crash left of units that were settled, or never saved.
  void tidy();

  /// False if we have had this ticket before.
  bool add(const Signed<Ticket>& ticket);
  /// Where the core keeps its checkpoints and leaves the result's files.
  [[nodiscard]] fs::path work_folder(const TicketId& id) const;
  /// Whether a core has worked on it.
  [[nodiscard]] bool has_begun(const TicketId& id) const;
  [[nodiscard]] UnitNotes notes(const TicketId& id) const;
  /// Only logs a failure.
  void save_notes(const TicketId& id, const UnitNotes& notes);
  /// For the manifest of a unit that failed. Empty if the disk has no room for it.
  std::vector<FileRef> write_log(const TicketId& id, const UnitNotes& notes);
  /// Makes the files durable, then the manifest. There is never a second for the ticket.
  void finish(const Signed<Manifest>& manifest);

  /// The only two ways to be done with a result. With `keeps_copy`, its files stay until
  /// `drop_kept`.
  SettledUnit settle(const Parcel& parcel, const Signed<Receipt>& receipt, bool keeps_copy = false);
  SettledUnit settle(const Parcel& parcel, const Signed<Refusal>& refusal);
  /// For a unit that is settled.
  SettledUnit note(const Whereabouts& whereabouts);

  /// The results that have a receipt, and whose files are still here. Oldest first.
  [[nodiscard]] std::vector<Parcel> kept() const;
  [[nodiscard]] std::int64_t kept_bytes() const;
  [[nodiscard]] fs::path kept_folder(const TicketId& id) const { return kept_ / id.hex(); }
  /// Any thread may call this, at any time.
  void drop_kept(const TicketId& id);

  /// The settled units whose stretches' states are still here, for an audit to ask for.
  [[nodiscard]] std::vector<TicketId> with_states() const;
  [[nodiscard]] fs::path states_folder(const TicketId& id) const { return states_ / id.hex(); }
  [[nodiscard]] std::int64_t states_bytes() const { return os::space_used(states_); }
  [[nodiscard]] std::optional<SettledUnit> find_settled(const TicketId& id) const;
  /// Any thread may call this, at any time.
  void drop_states(const TicketId& id);

 private:
  [[nodiscard]] fs::path outcome_file(std::string_view id) const;
  SettledUnit keep_outcome(const TicketId& id, SettledUnit outcome);
  void move_to_kept(const Manifest& manifest);
  void move_states(const TicketId& id);

  os::Disk& disk_;
  fs::path units_;
  fs::path outcomes_;
  fs::path kept_;
  fs::path states_;
  std::mutex dropping_;
};

}  // namespace foldpost
