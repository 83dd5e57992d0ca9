#include "common/os/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace foldpost::os {
namespace {

class RealAppendFile final : public AppendFile {
 public:
  RealAppendFile(fs::path path, Readers readers)
      : path_(std::move(path)),
        file_(path_, O_WRONLY | O_CREAT | O_APPEND, readers == Readers::owner ? 0600 : 0666) {}

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const auto count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail("write", path_);
      if (count > 0) bytes.remove_prefix(count);
    }
  }
  void truncate(std::int64_t size) override {
    if (::ftruncate(file_.get(), size) != 0) fail("shorten", path_);
  }
  void sync() override {
    if (::fdatasync(file_.get()) != 0) fail("sync", path_);
  }

 private:
  fs::path path_;
  Descriptor file_;
};

class RealDisk final : public Disk {
 public:
  std::unique_ptr<AppendFile> open(const fs::path& path, Readers readers) override {
    return std::make_unique<RealAppendFile>(path, readers);
  }
  void create_folder(const fs::path& path) override {
    std::error_code error;
    fs::create_directory(path, error);
    if (error) throw Error("cannot make the folder {}: {}", path, error.message());
  }
  void rename(const fs::path& from, const fs::path& to) override { fs::rename(from, to); }
  void remove(const fs::path& path) override { fs::remove_all(path); }
  void sync(const fs::path& path) override {
    if (::fsync(Descriptor(path, O_RDONLY).get()) != 0) fail("sync", path);
  }
  std::int64_t free_bytes(const fs::path& path) override {
    return static_cast<std::int64_t>(fs::space(path).available);
  }
};

fs::path parent_of(const fs::path& path) {
  return fs::absolute(path).parent_path();
}

}  // namespace

void Disk::ensure_folder(const fs::path& path) {
  if (fs::is_directory(path)) return;
  ensure_folder(parent_of(path));
  create_folder(path);
  sync(parent_of(path));
}

void Disk::commit(const std::map<fs::path, fs::path>& final_names) {
  for (const auto& [from, to] : final_names) sync(from);
  for (const auto& [from, to] : final_names) rename(from, to);
  for (const auto& [from, to] : final_names) sync(parent_of(to));
}

void Disk::replace(const fs::path& path, std::string_view bytes, Readers readers) {
  const fs::path draft = path.string() + ".new";
  remove(draft);
  open(draft, readers)->append(bytes);
  commit(draft, path);
}

Disk& real_disk() {
  static RealDisk disk;
  return disk;
}

}  // namespace foldpost::os
