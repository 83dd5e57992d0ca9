#pragma once

#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::projects {

/// All but what only the scheduler knows.
ProjectStatus status(Transaction& tx, const ProjectId& id, Time now);

}  // namespace foldpost::projects
