#pragma once

// Adding runs to a project. Each is imported here first, as a new project's are.

#include "admin/import/project_options.hpp"
#include "admin/staff/staff_client.hpp"

namespace foldpost {

/// Exactly one of the first three.
struct RunSource {
  std::optional<fs::path> folder;
  /// RUN/CLONE/GEN and RUN/CLONE/FRAME, with commas.
  std::optional<std::string> unit_ends;
  std::optional<std::string> frames;
  /// The run from which a folder takes what it lacks.
  std::optional<std::int64_t> like;
};

/// Of `options`, only what bears on runs is used.
ProjectStatus add_runs(const std::string& project, const RunSource& source, ProjectOptions options,
                       StaffClient& server);

}  // namespace foldpost
