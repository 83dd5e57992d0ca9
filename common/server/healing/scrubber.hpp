#pragma once

#include "common/server/healing/healer.hpp"
#include "common/server/history/segments.hpp"

namespace foldpost {

/// Reads every file that has an owner, slowly, so that rot is found while there is a good copy.
struct Scrubber {
  const os::Clock& clock;
  Database& database;
  Healer& healer;
  Segments& segments;
  /// From the start of one pass to the start of the next.
  Duration every;

  /// Until a stop request. A pass goes on after a restart.
  void run(const std::stop_token& stop) const;

 private:
  /// Both are empty between passes.
  struct Place {
    std::optional<Hash> after;
    std::optional<std::int64_t> after_seal;
  };

  /// Moves `place` past them. The files of sealed results come last.
  std::vector<Hash> next_files(Transaction& tx, Place& place, bool may_skip) const;
  /// False if no pass is due.
  [[nodiscard]] bool read_some(bool may_skip, const std::stop_token& stop) const;
};

}  // namespace foldpost
