#pragma once

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

/// What the owner's commands have in common. They work whether or not the client is running.
struct ControlRequest {
  fs::path folder;
  /// A stable id, or an index such as "cuda:0". Without it, every device.
  std::optional<std::string> device;
  bool json = false;
};

}  // namespace foldpost
