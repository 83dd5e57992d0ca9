#pragma once

// Reading files, and owning descriptors. Writes go through Disk.

#include <spdlog/spdlog.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/base/json.hpp"

namespace foldpost {
namespace fs = std::filesystem;

inline constexpr std::int64_t kKiB = 1024;
inline constexpr std::int64_t kMiB = 1024 * kKiB;
inline constexpr std::int64_t kGiB = 1024 * kMiB;
}  // namespace foldpost

namespace foldpost::os {

/// No room on a disk, or in a quota.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// Throws Error or DiskFull: "cannot <action> <path>: <what errno says>".
[[noreturn]] void fail(std::string_view action, const fs::path& path);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  /// Files that this creates get `mode`. No child process inherits the descriptor.
  Descriptor(const fs::path& path, int flags, unsigned mode = 0666);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

/// Copies share the open file.
class ReadableFile {
 public:
  using Read = std::function<std::string_view(std::int64_t offset, std::span<char> buffer)>;

  explicit ReadableFile(const fs::path& path);
  /// One that lies on another machine.
  ReadableFile(std::int64_t size, Read read) : size_(size), read_(std::move(read)) {}
  /// As it was when opened.
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Fills `buffer`, or less of it at the end of the file, and returns the part filled.
  [[nodiscard]] std::string_view read(std::int64_t offset, std::span<char> buffer) const {
    return read_(offset, buffer);
  }
  /// Calls `take` with each successive piece of the file.
  void for_each_piece(const std::function<void(std::string_view)>& take) const;

 private:
  std::int64_t size_ = 0;
  Read read_;
};

/// Throws BadInput if the file is over `max_bytes`.
std::string read_file(const fs::path& path, std::int64_t max_bytes);

template <class T>
T read_json(const fs::path& path) {
  std::string text = read_file(path, 16 * kMiB);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  try {
    return decode<T>(text);
  } catch (const BadInput& cause) {
    throw BadInput("{} is damaged: {}", path, cause.what());
  }
}

/// For a file that can be done without. Empty if it is missing, or unreadable, which is logged.
template <class T>
std::optional<T> try_read_json(const fs::path& path) try {
  return fs::exists(path) ? std::optional(read_json<T>(path)) : std::nullopt;
} catch (const Error& damage) {
  spdlog::warn("{}", damage.what());
  return std::nullopt;
}

/// Zero for a file that does not exist.
std::int64_t size_or_zero(const fs::path& path);

/// The disk space of a file, or of a folder and all in it. What vanishes meanwhile counts as none.
std::int64_t space_used(const fs::path& path);
/// The text of a small file under /proc or /sys, which has no size. Empty if it cannot be read.
std::string read_system_file(const fs::path& path);
/// Empty for a folder that cannot be read.
std::vector<fs::path> entries_of(const fs::path& folder);

/// Raises the limit on open descriptors as far as allowed, and gives it.
std::int64_t allow_all_descriptors();

/// Locks `path` until the descriptor closes or the process dies. Empty if another holds it.
std::optional<Descriptor> try_lock(const fs::path& path);
/// The same, but waits for its turn.
Descriptor wait_for_lock(const fs::path& path);
/// Whether some other process holds the lock. Does not disturb one that is taking it.
bool is_locked(const fs::path& path);

/// A private folder that is removed with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace foldpost::os
