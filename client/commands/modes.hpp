#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

/// With `length`, it ends by itself.
void pause_client(const ControlRequest& request, std::optional<Duration> length);
void resume_client(const ControlRequest& request);
void finish_client(const ControlRequest& request);
/// For every device, it returns once the units have their receipts.
void hand_back(const ControlRequest& request);

}  // namespace foldpost
