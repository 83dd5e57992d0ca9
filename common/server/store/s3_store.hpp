#pragma once

#include "common/server/folder/s3_settings.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Each server clears away the files that it does not know, so no two may share a store.
struct StoreOwner {
  std::string server;
  PublicKey root_key;

  bool operator==(const StoreOwner&) const = default;
};

/// Files as objects in an S3 bucket, named as in a folder. It makes no call until it is used.
std::unique_ptr<BlobStore> open_s3_store(S3Settings settings, StoreOwner owner);

}  // namespace foldpost
