#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace foldpost::sim {

using Tally = std::map<std::string, std::int64_t>;

/// Plays an hour of faults on a small network, lets it settle, and checks the invariants. Gives
/// what happened. Throws if an invariant breaks. Each host computes up to `most_units`.
Tally play(std::uint64_t seed, std::int64_t most_units);

}  // namespace foldpost::sim
