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
  /// Opens a store that exists, and writes nothing.
  explicit BlobStore(fs::path folder) : disk_(os::real_disk()), folder_(std::move(folder)) {}

  /// Takes over the file at `finished`, whose hash the caller has checked. Durable on return.
  void commit(const fs::path& finished, const Hash& hash);

  /// Only for a file that has no owner, and inside a writing transaction: see file_owners.hpp.
  void remove(const Hash& hash);

  /// The store is listed in parts, by the first byte of the hash.
  static constexpr int kParts = 256;
  [[nodiscard]] std::vector<Hash> list(int part) const;
  [[nodiscard]] bool has(const Hash& hash) const;
  [[nodiscard]] bool has_all(const std::vector<FileRef>& files) const;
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
