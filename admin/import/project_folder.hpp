#pragma once

// Finding a project's files in the layouts that scientists have.

#include <optional>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost {

struct RunFiles {
  fs::path system;
  fs::path integrator;
  fs::path state;
  std::optional<fs::path> topology;
  std::optional<fs::path> core_options;
};

/// `project` is one run, or holds RUN0, RUN1..., perhaps inside RUNS. A run that lacks a file takes
/// it from the folders above. Each may end in .gz or .bz2. Throws BadInput that names what is
/// missing.
std::vector<RunFiles> find_runs(const fs::path& project);

}  // namespace foldpost
