#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "common/os/file.hpp"

namespace foldpost::os {

/// A file that grows at its end. Nothing survives a power cut until `sync` has returned.
class AppendFile {
 public:
  virtual ~AppendFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void truncate(std::int64_t size) = 0;
  virtual void sync() = 0;
};

enum class Readers : std::uint8_t { anyone, owner };

/// Every write that must survive a power cut goes through here, so that a test can stand in and
/// drop what was not synced. Any thread may call it. Failures throw.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Creates the file if it is missing.
  virtual std::unique_ptr<AppendFile> open(const fs::path& path, Readers readers) = 0;
  virtual void create_folder(const fs::path& path) = 0;
  virtual void rename(const fs::path& from, const fs::path& to) = 0;
  /// Removes a file or a whole folder, if it exists.
  virtual void remove(const fs::path& path) = 0;
  /// Makes durable a file's bytes, or a folder's list of names.
  virtual void sync(const fs::path& path) = 0;

  /// What can still be written to the file system that holds `path`.
  virtual std::int64_t free_bytes(const fs::path& path) = 0;

  // These are built on the ones above, and are durable when they return.

  void ensure_folder(const fs::path& path);
  /// Gives a finished file its final name.
  void commit(const fs::path& from, const fs::path& to) { commit({{from, to}}); }
  /// The same for several, which then share the writing of their folders and of any journal.
  void commit(const std::map<fs::path, fs::path>& final_names);
  /// After a crash the file has either all of its old bytes or all of the new.
  void replace(const fs::path& path, std::string_view bytes, Readers readers = Readers::anyone);
};

Disk& real_disk();

}  // namespace foldpost::os
