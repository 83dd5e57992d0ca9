#pragma once

// Changing where trajectories end.

#include "common/protocol/steering_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::steering {

std::vector<TrajectoryStatus> list_from(Transaction& tx, const ProjectId& project, std::int64_t run,
                                        std::int64_t clone, std::int64_t count);

/// Gives the number of trajectories, of that run or of all, that it has made longer.
std::int64_t extend(Transaction& tx, const ProjectId& project, std::optional<std::int64_t> run,
                    std::int64_t steps);

/// A result that is on its way is still used.
void halt(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
          Halt why);
void restart(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
             bool new_velocities);

/// Why the unit's host should hand it back, if its project or its trajectory has been stopped.
std::optional<std::string> why_unwanted(Transaction& tx, const Unit& unit);

}  // namespace foldpost::steering
