#include "common/os/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace foldpost::os {
namespace {

struct flock whole_file_lock() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET};
}

}  // namespace

void fail(std::string_view action, const fs::path& path) {
  const int cause = errno;
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(cause));
  if (cause == ENOSPC || cause == EDQUOT) throw DiskFull("{}", message);
  throw Error("{}", message);
}

Descriptor::Descriptor(const fs::path& path, int flags, unsigned mode)
    : number_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (number_ < 0) fail("open", path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

ReadableFile::ReadableFile(const fs::path& path) {
  const auto descriptor = std::make_shared<Descriptor>(path, O_RDONLY);
  struct stat status{};
  if (::fstat(descriptor->get(), &status) != 0) fail("read", path);
  if (!S_ISREG(status.st_mode)) throw BadInput("{} is not a file", path);
  size_ = status.st_size;
  read_ = [descriptor, path](std::int64_t offset, std::span<char> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      const auto count = ::pread(descriptor->get(), &buffer[filled], buffer.size() - filled,
                                 offset + static_cast<std::int64_t>(filled));
      if (count < 0 && errno != EINTR) fail("read", path);
      if (count == 0) break;
      if (count > 0) filled += count;
    }
    return std::string_view(buffer.data(), filled);
  };
}

void ReadableFile::for_each_piece(const std::function<void(std::string_view)>& take) const {
  std::string buffer(std::min(size_, 256 * kKiB), '\0');
  for (std::int64_t offset = 0; offset < size_; offset += std::ssize(buffer)) {
    take(read(offset, buffer));
  }
}

std::string read_file(const fs::path& path, std::int64_t max_bytes) {
  const ReadableFile file(path);
  if (file.size() > max_bytes) {
    throw BadInput("{} has {} bytes, over the limit of {}", path, with_commas(file.size()),
                   with_commas(max_bytes));
  }
  std::string bytes(file.size(), '\0');
  bytes.resize(file.read(0, bytes).size());
  return bytes;
}

std::int64_t size_or_zero(const fs::path& path) {
  return fs::exists(path) ? static_cast<std::int64_t>(fs::file_size(path)) : 0;
}

std::int64_t space_used(const fs::path& path) {
  constexpr std::int64_t kBlockBytes = 512;
  struct stat facts{};
  if (::lstat(path.c_str(), &facts) != 0) return 0;
  std::int64_t bytes = std::max<std::int64_t>(facts.st_blocks * kBlockBytes, facts.st_size);
  if (S_ISDIR(facts.st_mode)) {
    std::error_code error;
    for (fs::directory_iterator each(path, error); each != end(each); each.increment(error)) {
      bytes += space_used(each->path());
    }
  }
  return bytes;
}

std::string read_system_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(4 * kKiB, '\0');
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
  return std::string(trimmed(text));
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error); each != end(each); each.increment(error)) {
    entries.push_back(each->path());
  }
  return entries;
}

std::int64_t allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::int64_t>(limit.rlim_cur);
}

std::optional<Descriptor> try_lock(const fs::path& path) {
  Descriptor file(path, O_RDWR | O_CREAT);
  auto lock = whole_file_lock();
  if (::fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) fail("lock", path);
  return std::nullopt;
}

Descriptor wait_for_lock(const fs::path& path) {
  Descriptor file(path, O_RDWR | O_CREAT);
  auto lock = whole_file_lock();
  if (::fcntl(file.get(), F_OFD_SETLKW, &lock) != 0) fail("lock", path);
  return file;
}

bool is_locked(const fs::path& path) {
  if (!fs::exists(path)) return false;
  const Descriptor file(path, O_RDONLY);
  auto lock = whole_file_lock();
  if (::fcntl(file.get(), F_OFD_GETLK, &lock) != 0) fail("test the lock on", path);
  return lock.l_type != F_UNLCK;
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent) / "foldpost-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail("make a folder in", parent);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace foldpost::os
