#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>

#include "common/os/disk.hpp"

namespace foldpost {

/// The real disk, with a memory of what has been synced, so that a power cut can drop the rest.
class VolatileDisk final : public os::Disk {
 public:
  /// What is under `root` now counts as synced. With `names_survive`, a cut keeps every folder's
  /// list as it is and drops only unsynced bytes, as a file system that journals names does.
  VolatileDisk(fs::path root, bool names_survive);

  /// Cuts the power just before the `number`th step of that kind from now.
  void arm(std::string kind, std::int64_t number);
  /// Every change to the disk is a step of the kind "disk", and a caller may add others.
  void step(std::string_view what, std::string_view kind = "disk");

  std::unique_ptr<os::AppendFile> open(const fs::path& path, os::Readers readers) override;
  void create_folder(const fs::path& path) override;
  void rename(const fs::path& from, const fs::path& to) override;
  void remove(const fs::path& path) override;
  void sync(const fs::path& path) override;
  std::int64_t free_bytes(const fs::path& path) override;

  /// Leaves the folder as a power cut would, and kills this process.
  [[noreturn]] void cut(std::string_view before);

 private:
  class File;

  /// A file or a folder, as it was when last synced.
  struct Inode {
    /// Held open, so that its number is never given to another.
    os::Descriptor pin;
    bool is_folder = false;
    std::string bytes;
    std::map<std::string, Inode*> entries;
  };

  Inode& inode_of(const fs::path& path);
  void remember(const fs::path& path);
  void remember_tree(const fs::path& path, bool bytes_too);
  static void rebuild(const fs::path& path, const Inode& inode);

  fs::path root_;
  bool names_survive_;
  std::recursive_mutex mutex_;
  std::string kind_;
  std::int64_t steps_left_ = -1;
  std::map<ino_t, Inode> inodes_;
};

}  // namespace foldpost
