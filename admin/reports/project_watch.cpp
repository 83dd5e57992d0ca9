#include "admin/reports/project_watch.hpp"

#include "common/os/event.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookEvery = 250ms;

std::string doing(const ProjectStatus& project) {
  if (project.units_out == 0) return "Waiting: " + project.waiting.value_or("it is being checked");
  return fmt::format("Issued: {} out, {} of {} done", count_of(project.units_out, "unit"),
                     with_commas(project.steps_done + project.steps_in_progress),
                     count_of(project.steps_total, "step"));
}

}  // namespace

ProjectStatus watch_to_the_end(const std::string& name, StaffClient& server) {
  fmt::println(stderr, "Added {}. Ctrl-C stops this wait, and not the project.", name);
  for (std::string said;; os::pause_for(kLookEvery, {})) {
    ProjectStatus project = server.project(name);
    if (project.complete || project.settings.is_given_up(project.units_failed)) return project;
    if (const auto news = doing(project); std::exchange(said, news) != news)
      fmt::println(stderr, "{}.", news);
  }
}

}  // namespace foldpost
