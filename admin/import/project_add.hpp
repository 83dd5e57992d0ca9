#pragma once

#include "admin/import/project_options.hpp"
#include "admin/staff/staff_client.hpp"

namespace foldpost {

// Both import every run here first, so that a bad one leaves nothing on the server.

ProjectStatus add_project(const fs::path& path, const ProjectOptions& options, StaffClient& server);
/// Of `options`, only what bears on runs is used.
ProjectStatus add_runs(const std::string& project, const fs::path& path,
                       const ProjectOptions& options, StaffClient& server);

}  // namespace foldpost
