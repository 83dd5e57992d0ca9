#include "common/server/pages/network_state.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"

namespace foldpost::web {

std::vector<std::string> find_notices(const Site& site) {
  return notices_for(site.network(), site.keeper.as_of(), site.clock.now());
}

Page status_page(const Site& site, const Asked& /*asked*/) {
  const auto network = site.network();
  const auto as_of = site.keeper.as_of();
  auto problems = find_problems(network, as_of, site.clock.now());
  if (as_of) {
    const ProjectSummarizer summarize(site);
    site.keeper.look([&](const stats::Standings& standings) {
      for (const stats::ProjectCard* project : standings.projects().all()) {
        if (project->stage() == ProjectStage::held &&
            summarize(standings.projects(), *project).is_current)
          problems.emplace(Ailment::held_project, project->name);
      }
    });
  }
  Page page{.form = "status.html", .title = "Status"};
  boost::json::array listed;
  for (const Problem& problem : problems)
    listed.push_back({{"text", problem.describe()},
                      {"runbook", problem.runbook()},
                      {"is_urgent", problem.is_urgent()}});
  page.values["problems"] = std::move(listed);
  page.values["count"] = count_of(std::ssize(problems), "problem");
  page.values["servers"] = count_of(std::ssize(network), "server");
  return page;
}

}  // namespace foldpost::web
