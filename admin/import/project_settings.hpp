#pragma once

// A project's settings, from its options and its core.xml.

#include "admin/import/core_options.hpp"
#include "admin/import/project_folder.hpp"
#include "admin/import/project_options.hpp"

namespace foldpost {

// Each throws BadInput.

/// The one that all the runs share.
CoreOptions core_options_of(const std::vector<RunFiles>& runs);
ProjectSettings settings_of(const ProjectOptions& given, CoreOptions core);
/// A round number of steps, which is a multiple of `frame_steps` if that is given.
std::int64_t steps_lasting(Duration time, double step_cost_s,
                           std::optional<std::int64_t> frame_steps);
void require_time_for(Duration unit_time, Duration timeout);
/// Runs that are added later have the project's settings, whatever their files say.
void require_same_settings(const ProjectOptions& given, const CoreOptions& core,
                           const ProjectSettings& project);

}  // namespace foldpost
