#pragma once

#include "common/server/database/transaction.hpp"

namespace foldpost {

/// One process's time as the leader. A process may learn late that its term is over, so each of its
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

/// What the leader has put on record for the server's other processes.
struct LeaderRecord {
  std::optional<Term::Number> term;
  std::optional<std::string> url;
  /// Empty if the files are in the leader's own folder.
  std::optional<std::string> store;

  /// Blank for a database that has no schema yet.
  static LeaderRecord read(Transaction& tx) {
    if (tx.value<bool>("SELECT to_regclass('lead') IS NULL")) return {};
    return tx.rows_as<LeaderRecord>("SELECT term, url, store FROM lead").at(0);
  }
  static void save_store(Transaction& tx, const std::optional<std::string>& new_store) {
    tx.execute("UPDATE lead SET store = $1", new_store);
  }
};

}  // namespace foldpost
