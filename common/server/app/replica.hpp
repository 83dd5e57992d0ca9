#pragma once

#include "common/server/replicas/election.hpp"

namespace foldpost {

/// Serves beside the process that leads, until a stop request. A replica does the TLS, and moves
/// files to and from the store. All else it passes on.
void serve_as_replica(const ServerFolder& folder, os::Disk& disk, const Election& election,
                      const std::stop_token& stop);

}  // namespace foldpost
