#pragma once

#include "common/protocol/steering_messages.hpp"
#include "common/server/node.hpp"

namespace foldpost {

/// A run that starts where the unit at `from` ended. Its starting state is put in the blob store.
/// Blocks. Throws BadInput if there is no such state.
RunSpec branch_from(Transaction& tx, Node& node, const ProjectId& project, const UnitPlace& from);

}  // namespace foldpost
