#pragma once

#include "common/server/processes/election.hpp"

namespace foldpost {

/// Serves beside the process that leads, until a stop request. An aide does the TLS, and moves
/// files to and from the store. All else it passes on.
void serve_as_aide(const ServerFolder& folder, os::Disk& disk, const Election& election,
                   const std::stop_token& stop);

}  // namespace foldpost
