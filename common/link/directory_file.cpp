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
    if (held.signer() != directory.signer()) {
      throw BadInput("{} belongs to another network already: use a new folder", folder);
    }
    if (held->version >= directory->version) return;
  }
  disk.replace(folder / kDirectoryFileName, encode(directory.envelope()));
}

Signed<Directory> DirectoryFile::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void DirectoryFile::take(const Envelope& candidate) {
  // First, so that a stranger's payload is never parsed.
  if (candidate.signer != current().signer()) {
    throw BadInput("the directory is not signed by this network's root key");
  }
  const auto directory = Signed<Directory>::verify(candidate);
  {
    const std::scoped_lock lock(mutex_);
    if (directory->version <= current_->version) return;
    disk_.replace(path_, encode(candidate));
    current_ = directory;
  }
  spdlog::info("took version {} of the directory", directory->version);
  changed_.raise();
}

}  // namespace foldpost
