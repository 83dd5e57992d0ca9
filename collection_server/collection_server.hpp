#pragma once

#include "common/server/app/leader.hpp"

namespace foldpost {

/// Wires a collector, which holds results for their origins, forwards them, and keeps a second copy
/// of what the origins have.
void lead_collection_server(const LeaderStart& start);

}  // namespace foldpost
