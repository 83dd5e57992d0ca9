#pragma once

// Finding a project's files in the layouts that scientists have.

#include <optional>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost {

struct RunFiles {
  /// Only a run that is added to a project may lack these two.
  std::optional<fs::path> system;
  std::optional<fs::path> integrator;
  /// One, or else one for each of its CLONE folders.
  std::vector<fs::path> states;
  bool has_clone_folders = false;
  std::optional<fs::path> topology;
  std::optional<fs::path> core_options;
};

struct ProjectFolder {
  std::vector<RunFiles> runs;
  /// Files there that look like a simulation's, and that no run takes.
  std::vector<fs::path> unused;
};

enum class FolderUse : std::uint8_t { new_project, more_runs };

/// `project` is one run, or holds RUN0, RUN1..., perhaps inside RUNS. A run may hold CLONE0,
/// CLONE1..., with a state in each. What a folder lacks comes from the folders above, and each file
/// may end in .gz or .bz2. For more runs, it may also hold only states, of any names. Throws
/// BadInput that names what is missing, or what would be passed over.
ProjectFolder read_project_folder(const fs::path& project, FolderUse use);

}  // namespace foldpost
