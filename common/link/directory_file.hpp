#pragma once

#include <mutex>

#include "common/os/disk.hpp"
#include "common/os/event.hpp"
#include "common/records/root_history.hpp"

namespace foldpost {

inline constexpr auto kDirectoryFileName = "directory.json";

/// One party's copy of the directory. The first copy says which network it is, and only that
/// network's root key or recovery key can change it. Any thread may call it.
class DirectoryFile {
 public:
  DirectoryFile(os::Disk& disk, const fs::path& folder);

  /// Gives `folder` its first copy, or a newer one. Throws BadInput if it is in another network.
  static void install(os::Disk& disk, const fs::path& folder, const Signed<Directory>& directory);

  [[nodiscard]] Signed<Directory> current() const;
  [[nodiscard]] PublicKey network_key() const { return foldpost::network_key(current()); }
  /// Keeps `candidate` if it is newer. Throws BadInput if it is not this network's.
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
