#pragma once

#include "common/protocol/records.hpp"
#include "common/science/state.hpp"

namespace foldpost {

/// In nm/ps: 11 standard deviations for hydrogen at 300 K.
inline constexpr double kUsualMaxVelocity = 17.47;

/// The checks that need no engine: that `state` is at `step`, has the right atoms, is finite, has a
/// box, and neither flies apart nor stands still. Throws BadInput that says which failed.
void check_state(const State& state, std::int64_t step, const ResultLimits& limits);

}  // namespace foldpost
