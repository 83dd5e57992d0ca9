#include "tests/power_cut/volatile_disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

namespace foldpost {
namespace {

/// PostgreSQL answers for its own files.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths{fs::directory_iterator(folder), fs::directory_iterator()};
  std::erase_if(paths, [](const fs::path& path) {
    return path.filename().native().starts_with("postgres") || path.filename() == "scratch" ||
           path.filename().native().starts_with("activity");
  });
  return paths;
}

}  // namespace

class VolatileDisk::File final : public os::AppendFile {
 public:
  File(VolatileDisk& disk, fs::path path, os::Readers readers)
      : disk_(disk), path_(std::move(path)), real_(os::real_disk().open(path_, readers)) {}

  void append(std::string_view bytes) override {
    const std::scoped_lock lock(disk_.mutex_);
    disk_.step("append to " + path_.string());
    real_->append(bytes);
  }
  void truncate(std::int64_t size) override {
    const std::scoped_lock lock(disk_.mutex_);
    real_->truncate(size);
  }
  void sync() override { disk_.sync(path_); }

 private:
  VolatileDisk& disk_;
  fs::path path_;
  std::unique_ptr<os::AppendFile> real_;
};

VolatileDisk::VolatileDisk(fs::path root, bool names_survive)
    : root_(std::move(root)), names_survive_(names_survive) {
  os::allow_all_descriptors();
  remember_tree(root_, true);
}

void VolatileDisk::arm(std::string kind, std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  kind_ = std::move(kind);
  steps_left_ = number;
}

void VolatileDisk::step(std::string_view what, std::string_view kind) {
  const std::scoped_lock lock(mutex_);
  if (kind != kind_) return;
  if (--steps_left_ == 0) cut(what);
}

std::unique_ptr<os::AppendFile> VolatileDisk::open(const fs::path& path, os::Readers readers) {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<File>(*this, path, readers);
}

void VolatileDisk::create_folder(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  step("make " + path.string());
  os::real_disk().create_folder(path);
}

void VolatileDisk::rename(const fs::path& from, const fs::path& to) {
  const std::scoped_lock lock(mutex_);
  step("rename to " + to.string());
  os::real_disk().rename(from, to);
}

void VolatileDisk::remove(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  if (fs::exists(path)) step("remove " + path.string());
  os::real_disk().remove(path);
}

void VolatileDisk::sync(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  step("sync " + path.string());
  remember(path);
}

std::int64_t VolatileDisk::free_bytes(const fs::path& path) {
  return os::real_disk().free_bytes(path);
}

VolatileDisk::Inode& VolatileDisk::inode_of(const fs::path& path) {
  os::Descriptor pin(path, O_PATH);
  struct stat status{};
  if (::fstat(pin.get(), &status) != 0) os::fail("look at", path);
  Inode fresh{.pin = std::move(pin), .is_folder = S_ISDIR(status.st_mode)};
  return inodes_.emplace(status.st_ino, std::move(fresh)).first->second;
}

void VolatileDisk::remember(const fs::path& path) {
  Inode& inode = inode_of(path);
  if (!inode.is_folder) {
    inode.bytes = os::read_file(path, kGiB);
    return;
  }
  inode.entries.clear();
  for (const fs::path& entry : entries_of(path)) inode.entries[entry.filename()] = &inode_of(entry);
}

void VolatileDisk::remember_tree(const fs::path& path, bool bytes_too) {
  if (bytes_too || fs::is_directory(path)) remember(path);
  if (!fs::is_directory(path)) return;
  for (const fs::path& entry : entries_of(path)) remember_tree(entry, bytes_too);
}

void VolatileDisk::rebuild(const fs::path& path, const Inode& inode) {
  if (!inode.is_folder) {
    const auto file = os::real_disk().open(path, os::Readers::owner);
    file->truncate(0);
    file->append(inode.bytes);
    return;
  }
  fs::create_directory(path);
  for (const fs::path& entry : entries_of(path)) {
    if (!inode.entries.contains(entry.filename())) fs::remove_all(entry);
  }
  for (const auto& [name, entry] : inode.entries) rebuild(path / name, *entry);
}

void VolatileDisk::cut(std::string_view before) {
  const std::scoped_lock lock(mutex_);
  if (names_survive_) remember_tree(root_, false);
  rebuild(root_, inode_of(root_));
  fmt::println(stderr, "power cut before: {}", before);
  std::ignore = std::raise(SIGKILL);
  std::abort();
}

}  // namespace foldpost
