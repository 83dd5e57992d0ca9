#pragma once

// A fleet of clients around one origin's outage, in virtual time. docs/developers/reliability.md
// has the model.

#include "bench/stampede/retry_policy.hpp"

namespace foldpost::bench {

struct Scenario {
  Policy policy = Policy::foldpost;
  std::int64_t clients = 0;
  std::int64_t outage_s = 0;
  /// Every client has an upload cut by the outage's start. Otherwise each fails when its unit ends.
  bool together = false;
  /// Requests a second, for each server.
  std::int64_t capacity = 0;
  /// Two of them, and a second work server.
  bool collectors = false;
};

struct Aftermath {
  Scenario scenario;
  /// When the origin returns: its results that it lacks, and the clients that lack a unit.
  std::int64_t backlog = 0;
  /// Until the backlog is gone. Empty if it is still there after 4 hours.
  std::optional<double> drain_s;
  /// The backlog over the capacity that the fleet's usual load leaves.
  double least_drain_s = 0;
  /// Of the requests offered to the origin in each second of the drain.
  double peak_over_mean = 0;
  /// The backlog's results that never reached the origin.
  std::int64_t results_lost = 0;
  /// The time spent without a unit, in the outage and the drain, over the fleet's time in the
  /// outage.
  double time_lost = 0;
  /// For each second from the origin's return.
  std::vector<std::int64_t> offered;
};

Aftermath simulate(const Scenario& scenario, std::uint64_t seed);

}  // namespace foldpost::bench
