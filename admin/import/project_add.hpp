#pragma once

// Every run is imported here first, so that a bad one leaves nothing on the server.

#include "admin/import/project_options.hpp"
#include "admin/reports/reports.hpp"

namespace foldpost {

ProjectStatus add_project(const fs::path& path, const ProjectOptions& options, StaffClient& server);
/// Does all of that but talk to a server.
ProjectForecast try_project(const fs::path& path, const ProjectOptions& options);

}  // namespace foldpost
