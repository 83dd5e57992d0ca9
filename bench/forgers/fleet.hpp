#pragma once

// A fleet in virtual time, audited by the work server's own rules. Only the results are made up.

#include "common/base/json.hpp"

namespace foldpost::bench {

/// How some of the hosts cheat. Each is a donor of its own, with the commonest kind of device.
struct Forgers {
  std::int64_t hosts = 0;
  /// Of a forged unit's stretches, how many are not run.
  std::int64_t skipped = 0;
  /// A key begins with so many honest units. It is given up once caught, or after `forged_units`.
  std::int64_t honest_units = 0;
  std::optional<std::int64_t> forged_units;
  /// They confirm each other's results without running them.
  std::optional<bool> collude;
};

struct AuditScenario {
  std::int64_t hosts = 0;
  std::int64_t days = 0;
  std::int64_t stretches = 0;
  std::optional<Forgers> forgers;
};

struct AuditFigures {
  /// Of the fleet's time: replays, with the set-up of each.
  double audit_share = 0;
  /// Of the honest units.
  double audited = 0;
  double states_sent = 0;
  std::int64_t honest_units = 0;
  /// Results with no error in them that were withdrawn.
  std::int64_t honest_withdrawn = 0;
  std::int64_t forged_units = 0;
  /// The share of those that keep their credit.
  std::optional<double> forged_lasting;
  /// Lasting points for each hour of computing, over what the same hosts would earn honestly.
  std::optional<double> forger_gain;
};

AuditFigures simulate_audits(const AuditScenario& scenario, std::int64_t seed);

}  // namespace foldpost::bench
