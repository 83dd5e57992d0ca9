#pragma once

#include <mutex>

#include "common/os/disk.hpp"
#include "common/os/event.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

inline constexpr auto kDirectoryFileName = "directory.json";

/// One party's copy of the directory. The key that signed the first copy is the root key from then
/// on. Any thread may call it.
class DirectoryFile {
 public:
  DirectoryFile(os::Disk& disk, const fs::path& folder);

  /// Gives `folder` its first copy, or a newer one. Throws BadInput if it is in another network.
  static void install(os::Disk& disk, const fs::path& folder, const Signed<Directory>& directory);

  [[nodiscard]] Signed<Directory> current() const;
  /// Keeps `candidate` if it is newer. Throws BadInput unless the root key signed it.
  void take(const Envelope& candidate);
  os::Event& changed() { return changed_; }

 private:
  os::Disk& disk_;
  fs::path path_;
  mutable std::mutex mutex_;
  Signed<Directory> current_;
  os::Event changed_;
};

}  // namespace foldpost
