#pragma once

#include <thread>

#include "common/os/latest.hpp"
#include "common/server/database/connection.hpp"
#include "common/server/database/term.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {

/// Finds which of the processes on one database leads: the one that holds a lock in PostgreSQL.
/// Any thread may call it.
class Election {
 public:
  /// PostgreSQL takes the lock from a process that has been silent for this long.
  static constexpr Duration kLongestSilence = 15s;

  /// Throws if the database cannot be reached, or is another server's.
  explicit Election(const ServerFolder& folder);

  struct Mandate {
    /// Set if this process leads.
    std::optional<Term> term;
    /// Asked to stop when that changes.
    std::stop_token ended;
  };
  [[nodiscard]] Mandate mandate() const;
  /// Once the term is on record.
  void note_begun(const Term& term) { begun_.set(term); }
  /// The process that this one can work for, as last seen.
  [[nodiscard]] std::optional<Term> leader() const;

 private:
  void keep_voting(const std::stop_token& stop);
  void with_connection(const Transaction::Work& work);
  void vote(Transaction& tx);
  void set_term(std::optional<Term> term);

  const ServerFolder& folder_;
  // Only the voting thread has these.
  std::unique_ptr<Connection> connection_;
  bool holds_lock_ = false;
  bool has_other_store_ = false;

  os::Latest<std::optional<Term>> begun_;
  mutable std::mutex mutex_;
  std::optional<Term> own_;
  std::optional<Term> leader_;
  std::stop_source mandate_ends_;
  std::jthread thread_;
};

}  // namespace foldpost
