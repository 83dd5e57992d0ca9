#pragma once

#include "common/server/replicas/election.hpp"
#include "common/server/replicas/leader_link.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// What a replica does for its role, on a thread of its own, until a stop request.
using Assist =
    std::function<void(const ServerFolder&, const BlobStore&, LeaderLink&, const std::stop_token&)>;

/// Serves beside the process that leads, until a stop request. A replica does the TLS, and moves
/// files to and from the store. All else it passes on.
void serve_as_replica(const ServerFolder& folder, os::Disk& disk, const Election& election,
                      const Assist& assist, const std::stop_token& stop);

}  // namespace foldpost
