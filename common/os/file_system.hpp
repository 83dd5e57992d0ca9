#pragma once

#include "common/os/file.hpp"

namespace foldpost::os {

/// A name for the file system that `path` is on. Two programs get the same one only if they run on
/// one machine, and mean the same file system.
std::string file_system_of(const fs::path& path);

}  // namespace foldpost::os
