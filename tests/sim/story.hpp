#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace foldpost::sim {

using Tally = std::map<std::string, std::int64_t>;

/// Plays an hour of faults on a small network, lets it settle, and checks the invariants. Gives
/// what happened. Throws if an invariant breaks.
Tally play(std::uint64_t seed);

}  // namespace foldpost::sim
