#pragma once

// Which units suit a host, by what its owner has asked for.

#include "common/protocol/messages.hpp"
#include "common/protocol/project.hpp"

namespace foldpost {

bool is_preferred(const ProjectSettings& project, const WorkRequest& request);

/// Set if the unit could break one of the host's caps.
std::optional<std::string> why_too_large(const UnitNeeds& needs, const WorkRequest& request);

}  // namespace foldpost
