#pragma once

#include "admin/staff_client.hpp"

namespace foldpost {

/// What the command line says. It overrides core.xml, which overrides the defaults.
struct ProjectRequest {
  fs::path path;
  ProjectSettings settings;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> frame_steps;
  std::optional<std::string> frame_atoms;
  std::optional<std::string> precision;
  std::optional<Duration> timeout;
  std::optional<Duration> deadline;
  std::optional<double> temperature;
  std::optional<double> max_velocity;
  std::optional<std::string> parameters;
  std::optional<std::int64_t> credit;
  ProjectChange placement;
  bool indivisible = false;
  bool debug = false;
};

/// Imports every run here first, so that a bad project leaves nothing on the server.
ProjectStatus add_project(const ProjectRequest& request, StaffClient& server);

}  // namespace foldpost
