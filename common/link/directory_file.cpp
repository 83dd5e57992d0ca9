#include "common/link/directory_file.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {

DirectoryFile::DirectoryFile(os::Disk& disk, const fs::path& folder)
    : disk_(disk),
      path_(folder / kDirectoryFileName),
      current_(Signed<Directory>::verify(os::read_json<Envelope>(path_))) {}

void DirectoryFile::install(os::Disk& disk, const fs::path& folder,
                            const Signed<Directory>& directory) {
  if (fs::exists(folder / kDirectoryFileName)) {
    const auto held = DirectoryFile(disk, folder).current();
    if (foldpost::network_key(held) != foldpost::network_key(directory)) {
      throw BadInput("{} belongs to another network already: use a new folder", folder);
    }
    if (!supersedes(directory, held)) return;
  }
  disk.replace(folder / kDirectoryFileName, encode(directory.envelope()));
}

Signed<Directory> DirectoryFile::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void DirectoryFile::take(const Envelope& candidate) {
  const auto directory = Signed<Directory>::verify(candidate);
  bool has_new_root = false;
  {
    const std::scoped_lock lock(mutex_);
    if (!supersedes(directory, current_)) return;
    has_new_root = directory.signer() != current_.signer();
    disk_.replace(path_, encode(candidate));
    current_ = directory;
  }
  spdlog::info("took version {} of the directory", directory->version);
  if (has_new_root) {
    spdlog::warn("the network's root key was replaced {}",
                 directory->root_changes.back().peek<RootChange>().when_and_why());
  }
  changed_.raise();
}

}  // namespace foldpost
