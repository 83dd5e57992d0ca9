#pragma once

#include <vector>

#include "common/os/file.hpp"

namespace foldpost {

/// With Landlock, leaves this thread and its descendants only these files and folders, the system's
/// libraries, and what GPU drivers use. A path that does not exist is passed over.
void restrict_files(const std::vector<fs::path>& readable, const std::vector<fs::path>& writable);

/// Whether this kernel can.
bool can_restrict_files();

}  // namespace foldpost
