#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"
#include "common/server/stats/rivalry.hpp"

namespace foldpost::web {
namespace {

constexpr std::int64_t kContributorsShown = 20;
constexpr std::int64_t kContributorsInCsv = 5000;
constexpr stats::Day kLeastDaysOfProgress = 14;

const stats::ProjectCard& project_asked_for(const stats::ProjectCatalog& projects,
                                            const Asked& asked) {
  const std::string name = asked.name();
  const auto id = asked.text("id").transform(ProjectId::parse);
  for (const stats::ProjectCard* project : projects.named(name)) {
    if (id.value_or(project->id) == project->id) return *project;
  }
  if (const auto alike = projects.search(name); !alike.empty() && alike.front()->name != name)
    throw HttpError(Status::not_found, "no project is named {}: the nearest is {}", name,
                    alike.front()->name);
  throw HttpError(Status::not_found,
                  "no project is named {}: one appears within seconds of being added", name);
}

BarChart chart_of_progress(const ProjectNote& note, const ProjectProgress& progress,
                           stats::Day today) {
  const stats::Day noted = stats::day_of(note.noted_at);
  const stats::Day oldest = noted - std::ssize(progress.earlier_days);
  const stats::Day first =
      std::clamp(oldest, today - ProjectProgress::kDaysKept + 1, today - kLeastDaysOfProgress + 1);
  BarChart chart{.label = "Progress", .peak = "100%", .from = date_text(first)};
  for (stats::Day day = first; day <= today; ++day) {
    if (day < oldest) {
      chart.bars.emplace_back();
      continue;
    }
    const std::int64_t done = progress.percent_of(
        day < noted ? progress.earlier_days.at(day - oldest) : progress.steps_done);
    chart.bars.emplace_back(done, fmt::format("{}: {}%", date_text(day), done));
  }
  return chart;
}

Headline time_left_headline(const ProjectSummary& project, const ProjectProgress& progress) {
  if (project.is_running && progress.time_left)
    return {.label = "Time left",
            .value = describe(*progress.time_left),
            .note = "at the last day's pace"};
  return {.label = "Time left",
          .value = "–",
          .note = project.is_running ? "it has no pace yet" : "it is not running"};
}

std::vector<Headline> facts_of(const ProjectNote& note, const ProjectDetails& details) {
  const UnitTerms& unit = details.unit;
  const ProjectProgress& progress = details.progress;
  std::string size = with_commas(progress.trajectories) +
                     (progress.trajectories == 1 ? " trajectory" : " trajectories");
  if (progress.cut_short > 0)
    size += fmt::format(" ({} cut short)", with_commas(progress.cut_short));
  if (const auto ns = progress.ns_total)
    size += fmt::format(", {} ns in all",
                        *ns < 1000 ? fmt::format("{:.3g}", *ns) : with_commas(std::llround(*ns)));
  return {
      {.label = "Research group", .value = details.group.value_or("None: it uses spare time")},
      {.label = "Simulates", .value = fmt::format("{}: {}", count_of(unit.atoms, "atom"), size)},
      {.label = "A unit pays", .value = count_of(unit.points, "point") + ", before any bonus"},
      {.label = "A unit takes",
       .value =
           fmt::format("About {} on the reference GPU, for {}. It is due within {}",
                       describe(unit.time), count_of(unit.steps, "step"), describe(unit.deadline))},
      {.label = "Added",
       .value = fmt::format("{}, on {}", date_text(stats::day_of(details.added_at)), note.origin)}};
}

Table contributors_table(const std::vector<stats::Contributor>& donors, std::int64_t all_points) {
  std::vector<Row> rows;
  rows.reserve(donors.size());
  for (const auto& [name, score] : donors) {
    rows.push_back({words(name, donor_link(name)), figure(score.points),
                    percent(static_cast<double>(score.points) /
                            static_cast<double>(std::max({1L, all_points, score.points}))),
                    figure(score.units)});
  }
  return {.id = "donors",
          .title = "Who has given most",
          .nothing = "Nobody has returned one of its units yet.",
          .columns = {"Donor", {"Points", kFigure}, {"Share", kFigure}, {"Units", kFigure}},
          .rows = rows_for(std::move(rows))};
}

}  // namespace

Page project_page(const Site& site, const Asked& asked) {
  const Time now = site.clock.now();
  const stats::Day today = stats::day_of(now);
  std::vector<ProjectSummary> namesakes;
  const ProjectSummarizer summarize(site);
  const auto [project, note] = site.keeper.look([&](const stats::Standings& standings) {
    const stats::ProjectCatalog& projects = standings.projects();
    const stats::ProjectCard& card = project_asked_for(projects, asked);
    for (const stats::ProjectCard* other : projects.named(card.name)) {
      if (other != &card) namesakes.push_back(summarize(projects, *other));
    }
    return std::pair(summarize(projects, card), card.note);
  });
  Page page{.form = "project.html", .title = project.name, .subject = "project " + project.name};
  page.set("project", project);
  page.set("projects", namesakes);
  std::vector headlines{points_headline(project.score)};
  site.database.read_blocking([&](Transaction& tx) {
    const stats::Series days = stats::project_days(tx, project.id, chart_days(asked, today));
    headlines.push_back(pace_headline(stats::pace_of(days, now)));
    add_chart(page, days, today);
    page.tables.push_back(contributors_table(
        stats::contributors_to(tx, project.id,
                               asked.text("csv") ? kContributorsInCsv : kContributorsShown),
        project.score.points));
  });
  if (note.details && project.percent) {
    const ProjectProgress& progress = note.details->progress;
    headlines.insert(headlines.begin(), {{.label = "Done",
                                          .value = fmt::format("{}%", *project.percent),
                                          .note = "as of " + moment(note.noted_at, now).text},
                                         time_left_headline(project, progress)});
    page.set("progress", chart_of_progress(note, progress, today));
  }
  if (note.details && note.details->unit.steps > 0)
    page.set("facts", facts_of(note, *note.details));
  page.set("headlines", headlines);
  return page;
}

}  // namespace foldpost::web
