#include "common/server/storage/blob_store.hpp"

namespace foldpost {

BlobStore::BlobStore(os::Disk& disk, fs::path folder) : disk_(disk), folder_(std::move(folder)) {
  // Made here, so that no commit can rely on a folder that another has made but not yet synced.
  disk_.ensure_folder(folder_);
  for (int byte = 0; byte < kParts; ++byte) {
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

bool BlobStore::has_all(const std::vector<FileRef>& files) const {
  return std::ranges::all_of(files, [this](const FileRef& file) { return has(file.sha256); });
}

void BlobStore::remove(const Hash& hash) {
  disk_.remove(path_of(hash));
}

std::vector<Hash> BlobStore::list(int part) const {
  std::vector<Hash> hashes;
  const fs::path folder = folder_ / fmt::format("{:02x}", part);
  // Many ways of copying a backup leave empty folders out.
  if (!fs::exists(folder)) return hashes;
  for (const auto& entry : fs::directory_iterator(folder)) {
    try {
      const Hash hash = Hash::parse(entry.path().filename().native());
      if (entry.path() == path_of(hash)) hashes.push_back(hash);
    } catch (const BadInput&) {
      continue;  // Not ours, so not ours to copy or remove.
    }
  }
  return hashes;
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
