#pragma once

#include "common/protocol/client_status.hpp"

namespace foldpost {

/// "gpu-1a2b3c4d (NVIDIA L4, cuda:0)", or "cpu".
std::string names_of(const DeviceStatus& device);

/// All of it. `bars` is for a terminal.
std::string status_text(const ClientStatus& status, bool bars);

/// A line for each device in use and each transfer.
std::vector<std::string> progress_lines(const ClientStatus& status);

}  // namespace foldpost
