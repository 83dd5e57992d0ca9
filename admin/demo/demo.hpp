#pragma once

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

struct DemoRequest {
  bool keep = false;
  std::optional<fs::path> folder;
  std::optional<std::string> device;
};

/// Plays the outage story with the real programs, and tells only what it has seen happen. Throws if
/// a step does not.
void run_demo(const DemoRequest& request);

}  // namespace foldpost
