#include "common/server/store/folder_store.hpp"

namespace foldpost {

FolderStore::FolderStore(os::Disk& disk, fs::path folder)
    : disk_(disk), folder_(std::move(folder)) {
  // Made here, so that no commit can rely on a folder that another has made but not yet synced.
  disk_.ensure_folder(folder_);
  for (int byte = 0; byte < kParts; ++byte) {
    disk_.create_folder(folder_ / fmt::format("{:02x}", byte));
  }
  disk_.sync(folder_);
}

void FolderStore::commit(const fs::path& finished, const Hash& hash) {
  disk_.commit(finished, path_of(hash));
}

void FolderStore::commit_all(const std::map<fs::path, Hash>& finished) {
  std::map<fs::path, fs::path> final_names;
  for (const auto& [path, hash] : finished) final_names[path] = path_of(hash);
  disk_.commit(final_names);
}

void FolderStore::erase(const std::vector<Hash>& hashes) {
  for (const Hash& hash : hashes) disk_.remove(path_of(hash));
}

std::vector<Hash> FolderStore::list(int part) const {
  std::vector<Hash> hashes;
  const fs::path name = fmt::format("{:02x}", part);
  // Many ways of copying a backup leave empty folders out.
  if (!fs::exists(folder_ / name)) return hashes;
  for (const auto& entry : fs::directory_iterator(folder_ / name)) {
    if (const auto hash = hash_named((name / entry.path().filename()).native()))
      hashes.push_back(*hash);
  }
  return hashes;
}

std::optional<std::int64_t> FolderStore::size_of(const Hash& hash) const {
  const fs::path path = path_of(hash);
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(path, error));
  if (!error) return size;
  if (fs::exists(path)) throw Error("cannot read {}: {}", path, error.message());
  return std::nullopt;
}

std::optional<os::ReadableFile> FolderStore::find(const Hash& hash) const {
  try {
    return os::ReadableFile(path_of(hash));
  } catch (const Error&) {
    if (has(hash)) throw;
    return std::nullopt;
  }
}

fs::path FolderStore::lend(const Hash& hash, const fs::path& /*folder*/) const {
  if (!has(hash)) throw Error("the file {} is missing", place_of(hash));
  return path_of(hash);
}

}  // namespace foldpost
