#pragma once

#include "common/fleet_simulation/origin.hpp"

namespace foldpost::bench {

enum class Policy : std::uint8_t { foldpost, priority, quotas, window };
BOOST_DESCRIBE_ENUM(Policy, foldpost, priority, quotas, window)

/// Empty for our own. Each of the others serves debug jobs first and unbudgeted work last, keeps
/// the caps, and has the use of our measured costs and unit lengths.
simulation::Rival rival_for(Policy policy, const std::vector<Group>& groups);

}  // namespace foldpost::bench
