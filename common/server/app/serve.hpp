#pragma once

#include <span>

#include "common/server/app/leader.hpp"
#include "common/server/app/replica.hpp"

namespace foldpost {

/// What a process of a work server or a collector may do. Each goes on until a stop request.
struct ServerProgram {
  Role role;
  std::function<void(const LeaderStart&)> lead;
  /// A collector has neither of these.
  Assist assist;
  std::function<void(const ServerFolder&, const std::stop_token&)> only_check;
};

/// A server's whole main(): serves the folder on the command line until SIGTERM or SIGINT.
int server_main(const ServerProgram& server, std::span<char*> arguments,
                os::Disk& disk = os::real_disk());

}  // namespace foldpost
