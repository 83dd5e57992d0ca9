#pragma once

#include "common/os/file.hpp"

namespace foldpost::bench {

/// In microseconds.
struct Spread {
  double median = 0;
  double mean = 0;
  double p99 = 0;
};

struct DecisionTimes {
  std::int64_t projects = 0;
  std::int64_t ready = 0;
  std::int64_t decisions = 0;
  /// The scheduler alone: which project, and how many steps.
  Spread project_us;
  /// With the trajectory that lags most, and any query for that: all that a ticket says of its
  /// unit.
  Spread whole_us;
  /// The conditional update that follows, as a part of writing the ticket.
  Spread claim_us;
  /// The plan, which is made once a second.
  Spread plan_us;
};

/// Times the server's own decisions, on a private PostgreSQL in `folder`.
DecisionTimes time_decisions(const fs::path& folder, std::int64_t projects, std::int64_t clones,
                             std::int64_t decisions);

}  // namespace foldpost::bench
