#pragma once

// `foldpost server rebuild`.

#include "common/os/file.hpp"

namespace foldpost {

struct RebuildRequest {
  fs::path folder;
  std::string peer;
  bool without_backup = false;
};

struct RebuildSummary {
  std::string server;
  std::int64_t records = 0;
  std::vector<std::string> projects;
  /// Tickets that wait for a result which no peer has, and those behind them.
  std::int64_t recovering = 0;
  std::int64_t missing_files = 0;
};

/// A server recovers by itself from what its peers have. This checks that it can, runs it until it
/// has all that they can give, and stops it. Safe to repeat if cut short.
RebuildSummary rebuild(const RebuildRequest& request);

}  // namespace foldpost
