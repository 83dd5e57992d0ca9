#pragma once

// Checking results outside the process that leads.

#include "common/server/folder/server_folder.hpp"
#include "common/server/replicas/leader_link.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

// Both go on until a stop request.

/// In a replica, which reads the store itself.
void check_as_replica(const ServerFolder& folder, const BlobStore& blobs, LeaderLink& leader,
                      const std::stop_token& stop);
/// On a machine that does nothing else, and downloads each file from the server.
void check_for_server(const ServerFolder& folder, const std::stop_token& stop);

}  // namespace foldpost
