#pragma once

#include <mutex>
#include "common/os/clock.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/database/database.hpp"
#include "common/server/stats/standings.hpp"

namespace foldpost::stats {

/// Keeps the tallies, and the standings in memory, up with the journal. Any thread may call it.
class Keeper {
 public:
  /// A server that shows no stats needs no standings.
  Keeper(Database& database, const os::Clock& clock, bool keeps_standings)
      : database_(database), clock_(clock), keeps_standings_(keeps_standings) {}

  /// Until a stop request.
  void follow(const std::stop_token& stop, os::Event& journal_grew);
  /// Takes one batch in. Says whether that was all.
  bool step();

  /// When the figures last held the whole journal. Empty until they first do.
  [[nodiscard]] std::optional<Time> as_of() const;
  /// Raised when they do.
  os::Event& caught_up() { return caught_up_; }

  /// Gives what `look(const Standings&)` gives. New points wait for it, so it must be brief.
  template <class Look>
  auto look(const Look& look) const {
    const std::scoped_lock lock(mutex_);
    if (!standings_) throw Error("the standings are not loaded yet");
    return look(std::as_const(*standings_));
  }

  /// Compares the standings with ones read afresh.
  void audit(AuditReport& report);

 private:
  void keep_standings(Day today);

  Database& database_;
  const os::Clock& clock_;
  bool keeps_standings_;
  os::Event caught_up_;
  /// Held for a whole step.
  std::mutex stepping_;
  /// The batch that the standings are a true copy of, if any.
  std::optional<std::int64_t> copied_batch_;
  /// Changing the two below takes both locks.
  mutable std::mutex mutex_;
  std::unique_ptr<Standings> standings_;
  std::optional<Time> as_of_;
};

}  // namespace foldpost::stats
