#pragma once

#include <optional>
#include <string>

#include "common/os/disk.hpp"

namespace foldpost {

struct RunRequest {
  /// Units already in the folder count towards it, and are all finished whatever it is.
  std::optional<std::int64_t> units;
  /// One or more, with commas between them. Without it, the settings say.
  std::optional<std::string> device;
};

/// Computes until SIGTERM or SIGINT or, with `units`, until that many have receipts. Throws if one
/// of those failed or was refused.
void run_client(const RunRequest& request, const fs::path& folder, os::Disk& disk);

}  // namespace foldpost
