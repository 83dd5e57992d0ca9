#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

void show_page_link(const ControlRequest& request);

}  // namespace foldpost
