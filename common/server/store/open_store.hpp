#pragma once

#include "common/server/folder/server_folder.hpp"
#include "common/server/store/folder_store.hpp"
#include "common/server/store/s3_store.hpp"

namespace foldpost {

/// Where the settings say that the server's files are.
inline std::unique_ptr<BlobStore> open_store(const ServerFolder& folder, os::Disk& disk) {
  if (!folder.settings.store) return std::make_unique<FolderStore>(disk, folder.blobs());
  return open_s3_store(
      *folder.settings.store,
      {.server = folder.settings.name, .root_key = DirectoryFile(disk, folder.path).network_key()});
}

}  // namespace foldpost
