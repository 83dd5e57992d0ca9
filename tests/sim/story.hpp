#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace foldpost::sim {

using Tally = std::map<std::string, std::int64_t>;

struct Scale {
  /// That one host computes.
  std::int64_t most_units = 5;
  /// Of work servers and collectors.
  std::int64_t pairs = 2;
  /// How often a message, an upload or a unit goes wrong, against the usual.
  double noise = 1;
};

/// Plays an hour of faults on a small network, lets it settle, and checks the invariants. Gives
/// what happened. Throws if an invariant breaks.
Tally play(std::uint64_t seed, const Scale& scale);

}  // namespace foldpost::sim
