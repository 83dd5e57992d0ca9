#pragma once

#include "common/server/storage/blob_store.hpp"
#include "common/server/storage/s3_settings.hpp"

namespace foldpost {

/// Files as objects in an S3 bucket, named as in a folder. What is read passes through `scratch`.
/// It makes no call until it is used.
std::unique_ptr<BlobStore> open_s3_store(S3Settings settings, fs::path scratch);

}  // namespace foldpost
