#pragma once

#include "common/server/healing/healer.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/monitoring/server_role.hpp"

namespace foldpost {

/// The last week whose tickets are all older than `history`.
inline Week last_week_before(Time now, Duration history) {
  return week_of(now - history) - 1;
}

/// Takes sealed tickets out of the database, and keeps the segments that fall to this server.
///
/// A seal is pruned once it is older than our own history. It is pruned at once if our records
/// differ from it, as only its segment can then put our totals right.
struct Pruner {
  const Identity& self;
  const os::Clock& clock;
  Peers& peers;
  Database& database;
  Journal& journal;
  Healer& healer;
  Segments& segments;
  ServerRole& role;
  Duration history;

  /// Until a stop request.
  void run(const std::stop_token& stop) const;
  /// All in one transaction, so that a kill leaves either the records or the sums. `local` is what
  /// the journal has of the seal's tickets, and `sealed` what counts in their place.
  void prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
             const Segment& sealed) const;

 private:
  // Each is false if there was nothing to do.
  [[nodiscard]] bool claim_segments() const;
  [[nodiscard]] bool take_next_seal(const std::stop_token& stop) const;
  /// Without any ticket that another seal has already brought.
  [[nodiscard]] Segment read_segment(const seals::Listed& listed) const;
  /// A segment has only aliases.
  void fetch_names(const Seal& seal, const Segment& segment, const std::stop_token& stop) const;
};

}  // namespace foldpost
