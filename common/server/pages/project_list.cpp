#include "common/server/pages/project_list.hpp"

#include "common/server/pages/network_state.hpp"
#include "common/server/pages/pages.hpp"

namespace foldpost::web {

ProjectSummarizer::ProjectSummarizer(const Site& site) {
  const auto directory = site.directory.current();
  for (const ServerEntry& server : directory->servers) {
    if (server.retired()) retired_.insert(server.name);
  }
  for (const NetworkMember& server : site.network()) {
    if (!is_in_service(server, site.clock.now())) out_of_service_.insert(server.name);
  }
}

ProjectSummary ProjectSummarizer::operator()(const stats::ProjectCatalog& projects,
                                             const stats::ProjectCard& project) const {
  constexpr std::array kStages{"Running",  "Paused",  "Stopped", "Held, as its units keep failing",
                               "Complete", "Removed", ""};
  const ProjectNote& note = project.note;
  const ProjectStage stage = project.stage();
  const bool is_abandoned = retired_.contains(note.origin) && stage != ProjectStage::complete &&
                            stage != ProjectStage::removed;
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
  if (summary.is_running && out_of_service_.contains(note.origin)) {
    summary.stage = "Waiting for its work server";
    summary.is_running = false;
  }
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
  const ProjectSummarizer summarize(site);
  site.keeper.look([&](const stats::Standings& standings) {
    for (const stats::ProjectCard* project : standings.projects().all()) {
      listed.push_back(summarize(standings.projects(), *project));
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
