#include "common/os/file_system.hpp"

#include <sys/stat.h>

namespace foldpost::os {

std::string file_system_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail("examine", path);
  return fmt::format("{}/{}", read_system_file("/proc/sys/kernel/random/boot_id"), status.st_dev);
}

}  // namespace foldpost::os
