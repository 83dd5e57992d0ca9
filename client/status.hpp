#pragma once

#include "common/os/file.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

/// From the folder alone, whether or not a client is running in it.
ClientStatus read_status(const fs::path& folder);
void print_status(const ClientStatus& status);

}  // namespace foldpost
