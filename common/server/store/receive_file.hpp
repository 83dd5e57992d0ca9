#pragma once

#include "common/net/router.hpp"
#include "common/os/disk.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Stores a request's body, or throws BadInput if it does not have that hash.
Task<> receive_file(Request& request, Hash hash, BlobStore& blobs, os::Disk& disk,
                    net::Workers& disk_workers, fs::path scratch_folder);

}  // namespace foldpost
