#pragma once

// The links of a trajectory's chain as an export needs them, from the journal or from segments.

#include "common/protocol/staff_messages.hpp"
#include "common/server/history/segments.hpp"

namespace foldpost {

struct UsedUnits {
  std::string server;
  Segments& segments;

  /// From the gen of `first`. Not for the writer, as it may read segments.
  std::vector<UsedUnit> list_from(Transaction& tx, const Unit& first, std::int64_t count) const;
};

/// The manifest that a ticket's verdict is about.
Manifest judged_manifest_of(const TicketRecords& records);

}  // namespace foldpost
