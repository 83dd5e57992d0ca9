#pragma once

#include <span>

#include "common/server/app/leader.hpp"

namespace foldpost {

/// Wires a work server or a collector, and serves until the start's stop request.
using Lead = std::function<void(const LeaderStart&)>;

/// A server's whole main(): serves the folder on the command line until SIGTERM or SIGINT.
int server_main(Role role, std::span<char*> arguments, const Lead& lead,
                os::Disk& disk = os::real_disk());

}  // namespace foldpost
