#include "work_server/validation/running_checks.hpp"

#include <ranges>

namespace foldpost {

void RunningChecks::begin(std::size_t validator, const ProjectId& project) {
  const std::scoped_lock lock(mutex_);
  running_.at(validator) = {.project = project, .since = clock_.steady()};
}

void RunningChecks::end(std::size_t validator) {
  const std::scoped_lock lock(mutex_);
  running_.at(validator).reset();
}

bool RunningChecks::is_needed(std::size_t validator) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(running_ | std::views::take(validator), [&](const auto& check) {
    return check && clock_.steady() - check->since >= kSlow;
  });
}

std::vector<ProjectId> RunningChecks::projects() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ProjectId> projects;
  for (const auto& check : running_) {
    if (check) projects.push_back(check->project);
  }
  return projects;
}

}  // namespace foldpost
