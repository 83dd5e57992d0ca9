#pragma once

#include "common/protocol/client_status.hpp"

namespace foldpost {

/// All of it. `bars` is for a terminal.
std::string status_text(const ClientStatus& status, bool bars);

/// A line for each device in use and each transfer.
std::vector<std::string> progress_lines(const ClientStatus& status);

}  // namespace foldpost
