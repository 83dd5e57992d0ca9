#pragma once

#include <span>

#include "common/server/node.hpp"

namespace foldpost {

using MakeRole = std::function<std::unique_ptr<ServerRole>(Node&)>;

/// A server's whole main(): serves the folder on the command line until SIGTERM or SIGINT.
int server_main(Role role, std::span<char*> arguments, const MakeRole& make_role,
                os::Disk& disk = os::real_disk());

}  // namespace foldpost
