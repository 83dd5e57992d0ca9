#pragma once

#include "common/server/app/leader.hpp"

namespace foldpost {

/// Wires a work server, which owns projects and is the origin of their units.
void lead_work_server(const LeaderStart& start);

}  // namespace foldpost
