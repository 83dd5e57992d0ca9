#pragma once

#include <string_view>

#include "common/base/id.hpp"
#include "common/os/file.hpp"

namespace foldpost {

/// A SHA-256 digest.
using Hash = Id<struct HashTag, 32>;

Hash sha256(std::string_view bytes);
Hash sha256_of_file(const os::ReadableFile& file);
/// Of `size` bytes from `offset`, or of as many as there are.
Hash sha256_of_file(const os::ReadableFile& file, std::int64_t offset, std::int64_t size);

}  // namespace foldpost
