#pragma once

#include <memory>
#include <string_view>

#include "common/base/id.hpp"
#include "common/os/file.hpp"

struct evp_md_ctx_st;

namespace foldpost {

/// A SHA-256 digest.
using Hash = Id<struct HashTag, 32>;

/// Hashes bytes as they come.
class Digest {
 public:
  Digest();
  void add(std::string_view bytes);
  /// Once.
  Hash finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

Hash sha256(std::string_view bytes);
Hash sha256_of_file(const os::ReadableFile& file);
/// Of `size` bytes from `offset`, or of as many as there are.
Hash sha256_of_file(const os::ReadableFile& file, std::int64_t offset, std::int64_t size);

}  // namespace foldpost
