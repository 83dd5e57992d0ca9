#pragma once

#include <optional>

#include "common/os/disk.hpp"
#include "common/protocol/records.hpp"

namespace foldpost {

/// Whole files, by their SHA-256. Nothing outside knows where they lie. Any thread may call it, and
/// every call blocks.
class BlobStore {
 public:
  BlobStore(os::Disk& disk, fs::path folder);

  /// Takes over the file at `finished`, whose hash the caller has checked. Durable on return.
  void commit(const fs::path& finished, const Hash& hash);

  [[nodiscard]] bool has(const Hash& hash) const;
  /// Throws if it is missing.
  [[nodiscard]] os::ReadableFile open(const Hash& hash) const;
  /// Puts it at `path`, in the server's scratch folder, for the core to read.
  void lend(const Hash& hash, const fs::path& path) const;
  /// Reads the whole file, and says what is wrong with it.
  [[nodiscard]] std::optional<std::string> find_damage(const FileRef& file) const;

 private:
  [[nodiscard]] fs::path path_of(const Hash& hash) const;

  os::Disk& disk_;
  fs::path folder_;
};

}  // namespace foldpost
