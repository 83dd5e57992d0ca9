#pragma once

// Old records leave the databases for sealed segments. docs/developers/formats.md specifies both.

#include "common/records/ledger.hpp"

#include <ranges>

namespace foldpost {

/// Counted from 1970.
using Week = std::int64_t;
inline constexpr Duration kWeek = 7 * 24h;
inline Week week_of(Time time) {
  return time.time_since_epoch() / kWeek;
}
inline Time end_of_week(Week week) {
  return Time((week + 1) * kWeek);
}

/// A ticket's id ends in the week of its issue, so that its segment is found with no index.
TicketId with_week(const TicketId& random, Week week);
Week week_in(const TicketId& id);

/// An origin's word that its tickets of one week, within a range of ids, are settled for good, and
/// that a segment has all their records.
struct Seal {
  static constexpr std::string_view kRecord = "seal";

  std::string origin;
  Week week = 0;
  TicketId first;
  TicketId last;
  /// Ids of releases up to 0.2.0 are wholly random. These are their week_in().
  std::vector<Week> other_endings;
  /// When the origin accepted the last of its results.
  Time accepted_by;
  FileRef segment;
  std::int64_t tickets = 0;
  /// See ledger_digest().
  Hash ledger;

  [[nodiscard]] bool covers(const Ticket& ticket) const;
};

/// All the records of one ticket, from a segment or from the journal.
struct TicketRecords {
  /// The ticket is first. Empty if it is unknown.
  std::vector<Envelope> records;
  /// Whether its origin recomputed its energy.
  bool energy_checked = false;

  [[nodiscard]] Ticket ticket() const { return records.at(0).peek<Ticket>(); }
  [[nodiscard]] TicketHistory history() const;
  /// Those of all its manifests.
  [[nodiscard]] std::vector<FileRef> result_files() const;
  /// Empty unless it has the record with that hash.
  [[nodiscard]] std::optional<Manifest> manifest(const Hash& hash) const;
};

using Segment = std::map<TicketId, TicketRecords>;

inline std::vector<TicketId> ids_of(const Segment& segment) {
  return {std::from_range, std::views::keys(segment)};
}

inline constexpr std::int64_t kMaxSegmentBytes = 64 * kMiB;

std::string encode_segment(const Segment& segment);
/// Throws BadInput unless these are the bytes, and only the tickets, that `seal` names.
Segment decode_segment(std::string_view bytes, const Seal& seal);
/// For a segment with the tickets of one origin and week, and its bytes.
Seal seal_of(const Segment& segment, std::string_view bytes);
/// A server whose own records give the same digest needs no copy of the segment to sum them.
Hash ledger_digest(const Segment& segment);

}  // namespace foldpost
