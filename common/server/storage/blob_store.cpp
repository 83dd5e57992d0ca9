#include "common/server/storage/blob_store.hpp"

namespace foldpost {

BlobStore::BlobStore(os::Disk& disk, fs::path folder) : disk_(disk), folder_(std::move(folder)) {
  // Made here, so that no commit can rely on a folder that another has made but not yet synced.
  disk_.ensure_folder(folder_);
  for (int byte = 0; byte <= 0xFF; ++byte) {
    disk_.create_folder(folder_ / fmt::format("{:02x}", byte));
  }
  disk_.sync(folder_);
}

fs::path BlobStore::path_of(const Hash& hash) const {
  const std::string name = hash.hex();
  return folder_ / name.substr(0, 2) / name;
}

void BlobStore::commit(const fs::path& finished, const Hash& hash) {
  disk_.commit(finished, path_of(hash));
}

bool BlobStore::has(const Hash& hash) const {
  return fs::exists(path_of(hash));
}

os::ReadableFile BlobStore::open(const Hash& hash) const {
  return os::ReadableFile(path_of(hash));
}

void BlobStore::lend(const Hash& hash, const fs::path& path) const {
  fs::create_symlink(fs::canonical(path_of(hash)), path);
}

std::optional<std::string> BlobStore::find_damage(const FileRef& file) const {
  if (!has(file.sha256)) {
    return fmt::format("its {} file, {}, is missing", file.name, path_of(file.sha256));
  }
  if (sha256_of_file(open(file.sha256)) == file.sha256) return std::nullopt;
  return fmt::format("its {} file, {}, does not match its hash", file.name, path_of(file.sha256));
}

}  // namespace foldpost
