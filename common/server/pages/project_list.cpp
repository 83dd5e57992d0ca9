#include "common/server/pages/project_list.hpp"

#include "common/server/pages/pages.hpp"

namespace foldpost::web {

ProjectSummary summary_of(const Site& site, const stats::ProjectCatalog& projects,
                          const stats::ProjectCard& project) {
  constexpr std::array kStages{"Running",  "Paused",  "Stopped", "Held, as its units keep failing",
                               "Complete", "Removed", ""};
  const ProjectNote& note = project.note;
  const ProjectStage stage = project.stage();
  const auto directory = site.directory.current();
  const ServerEntry* origin = directory->find(note.origin);
  const bool is_abandoned = origin != nullptr && origin->retired() &&
                            stage != ProjectStage::complete && stage != ProjectStage::removed;
  ProjectSummary summary{
      .id = project.id,
      .name = project.name,
      .link = project_link(projects, project.id),
      .cause = note.cause.value_or(""),
      .description = note.description.value_or(""),
      .stage = is_abandoned ? "Ended with its server" : kStages.at(std::to_underlying(stage)),
      .is_running = stage == ProjectStage::running && !is_abandoned,
      .is_current = stage != ProjectStage::removed && !is_abandoned,
      .score = project.score};
  if (const auto& details = note.details) {
    if (details->progress.steps_total > 0) summary.percent = details->progress.percent();
    if (stage == ProjectStage::complete && details->progress.cut_short > 0) {
      summary.stage = "Ended, with trajectories cut short";
      summary.percent.reset();
    }
    if (details->picture) summary.picture = fmt::format("/molecule/{}", *details->picture);
  }
  return summary;
}

std::vector<ProjectSummary> list_projects(const Site& site) {
  const stats::Day today = stats::day_of(site.clock.now());
  std::map<ProjectId, std::int64_t> recent;
  for (const stats::ProjectLine& line : site.database.read_blocking([&](Transaction& tx) {
         return stats::network_projects(tx, {.first = today - 6, .last = today});
       }))
    recent[line.id] += line.score.points;
  std::vector<ProjectSummary> listed;
  site.keeper.look([&](const stats::Standings& standings) {
    for (const stats::ProjectCard* project : standings.projects().all()) {
      listed.push_back(summary_of(site, standings.projects(), *project));
      listed.back().recent_points = recent[project->id];
    }
  });
  std::ranges::stable_sort(listed, std::greater(), [](const ProjectSummary& project) {
    return std::tie(project.is_running, project.is_current, project.recent_points,
                    project.score.points);
  });
  return listed;
}

Table table_of_projects(std::vector<ProjectSummary> projects) {
  const auto row_of = [](const ProjectSummary& project) {
    return Row{words(project.name),          words(project.cause),
               words(project.description),   figure(project.recent_points),
               figure(project.score.points), figure(project.score.units),
               words(project.stage),         project.percent ? figure(*project.percent) : Cell{}};
  };
  return {.id = "projects",
          .title = "Projects",
          .columns = {"Project", "Cause", "What it is for", "Last 7 days", "Points", "Units",
                      "State", "Percent done"},
          .rows = rows_for(std::move(projects), row_of),
          .csv_only = true};
}

Page projects_page(const Site& site, const Asked& asked) {
  Page page{.form = "projects.html", .title = "Projects", .subject = "all"};
  auto projects = list_projects(site);
  const Paging paging = paging_of(asked, "projects", std::ssize(projects));
  page.set("projects", std::vector(std::from_range, projects | std::views::drop(paging.first) |
                                                        std::views::take(paging.count)));
  page.set("summary", count_of(std::ssize(projects), "project"));
  page.tables.push_back(table_of_projects(std::move(projects)));
  page.tables.back().paging = paging;
  return page;
}

}  // namespace foldpost::web
