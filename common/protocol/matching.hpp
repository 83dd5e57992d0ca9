#pragma once

// The checks of a unit against a host that both the server and the client make.

#include "common/protocol/messages.hpp"
#include "common/protocol/project.hpp"

namespace foldpost {

/// Set if the unit could break one of the host's caps.
std::optional<std::string> why_too_large(const UnitNeeds& needs, const WorkRequest& request);

/// Whether the device has that precision.
bool can_compute(const DeviceTraits& device, std::string_view precision);

}  // namespace foldpost
