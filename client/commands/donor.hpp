#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

void show_donor(const ControlRequest& control);
/// On every receipt of this passkey, past and future.
void hide_name(const ControlRequest& control, bool hidden);

}  // namespace foldpost
