#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

/// It also works before joining, to see whether that is worth while.
void show_devices(const ControlRequest& request);

/// Of the request's device, if it names one. Throws BadInput that lists the devices.
std::optional<std::string> stable_id_of(const ControlRequest& request);

}  // namespace foldpost
