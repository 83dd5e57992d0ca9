#pragma once

// The ledger's rule: what one ticket is worth, as a function of the set of its records.

#include <optional>
#include <vector>

#include "common/records/records.hpp"

namespace foldpost {

/// A record that was verified when it entered the journal.
template <class T>
struct Stored {
  explicit Stored(Envelope stored)
      : envelope(std::move(stored)), record(envelope.peek<T>()), hash(envelope.hash()) {}
  const T* operator->() const { return &record; }

  Envelope envelope;
  T record;
  Hash hash;
};

/// All that one server knows of a ticket, in no particular order.
struct TicketHistory {
  std::optional<Stored<Ticket>> ticket;
  std::vector<Stored<Receipt>> receipts;
  std::vector<Stored<Refusal>> refusals;
  std::vector<Stored<Verdict>> verdicts;
  std::vector<Stored<Loss>> losses;

  /// Ignores any other type.
  void add(Envelope record);

  /// The manifest that the origin got first, once it has got one.
  [[nodiscard]] std::optional<Hash> judged_manifest() const;
  /// Each is null if there is none. Of several, the earliest is given; ties go by hash.
  [[nodiscard]] const Stored<Receipt>* receipt_for(const Hash& manifest) const;
  [[nodiscard]] const Stored<Receipt>* receipt_by(std::string_view server) const;
  /// An invalid verdict outranks any other. Otherwise the latest stands: a restored origin judges
  /// again what it cannot get back.
  [[nodiscard]] const Stored<Verdict>* verdict_for(const Hash& manifest) const;
  [[nodiscard]] bool was_of_no_use(const Hash& manifest) const;
  /// The verdict on the judged manifest.
  [[nodiscard]] const Stored<Verdict>* verdict() const;

  /// Whether it has signed a loss, and no receipt since.
  [[nodiscard]] bool lost_by(std::string_view server) const;
  /// Its latest for `manifest`, unless it has lost the files since.
  [[nodiscard]] const Stored<Receipt>* standing_receipt(std::string_view server,
                                                        const Hash& manifest) const;
};

struct LedgerEntry {
  /// The receipt that counts. Empty for an invalid result.
  std::optional<Hash> receipt;
  Time at;
  std::int64_t steps = 0;
  std::int64_t points = 0;

  [[nodiscard]] bool invalid() const { return !receipt; }
  bool operator==(const LedgerEntry&) const = default;
};

/// Whether nothing more can come of the ticket that would move its trajectory on.
bool is_spent(const TicketHistory& history);

/// Empty until there is a receipt that counts, or a verdict that none does.
std::optional<LedgerEntry> settle(const TicketHistory& history);

}  // namespace foldpost
