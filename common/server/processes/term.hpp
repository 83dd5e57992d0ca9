#pragma once

#include "common/server/storage/sql.hpp"

namespace foldpost {

/// One process's spell in the lead. A process may learn late that its term is over, so each of its
/// writes checks.
struct Term {
  using Number = Id<struct TermTag, 16>;

  /// Ends any other, and comes before all that the process reads into memory.
  void begin(Transaction& tx) const { tx.execute("UPDATE lead SET term = $1, url = NULL", number); }
  /// Once it can take the other processes' calls.
  void announce(Transaction& tx) const { tx.execute("UPDATE lead SET url = $1", url); }
  void require_current(Transaction& tx) const {
    if (tx.value<std::optional<Number>>("SELECT term FROM lead") != number) {
      throw DatabaseError("another process has taken the lead of this server");
    }
  }

  bool operator==(const Term&) const = default;

  Number number;
  /// Where the other processes reach it.
  std::string url;
};

}  // namespace foldpost
