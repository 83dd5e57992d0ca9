#pragma once

// Units that failed on their host, or were judged invalid. If several trusted donors fail at one
// place, the fault is the trajectory's.

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::failed_units {

void record(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
            const std::optional<FileRef>& log);
/// The same, and if that sets its trajectory aside, gives the tickets that are thereby excused.
std::vector<TicketId> add(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                          const std::optional<FileRef>& log);
void excuse_all(Transaction& tx, const ProjectId& project);
/// The latest, oldest first.
std::vector<FailedUnit> of_trajectory(Transaction& tx, const ProjectId& project, std::int64_t run,
                                      std::int64_t clone);

}  // namespace foldpost::failed_units
