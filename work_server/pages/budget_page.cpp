#include "work_server/pages/budget_page.hpp"

#include "common/budgets/report.hpp"
#include "common/budgets/wording.hpp"
#include "work_server/pages/budget_charts.hpp"

namespace foldpost {
namespace {

constexpr Duration kFreshFor = 2s;

struct GroupRow {
  std::string name;
  std::int64_t depth = 0;
  std::vector<std::string> cells;
  /// The lengths of its two bars, in percent.
  std::int64_t owed = 0;
  std::int64_t computed = 0;
};

struct ProjectRow {
  ProjectId id;
  std::string name;
  std::string group;
  std::string running;
  std::string ready;
  std::string waiting;
};

struct Values {
  std::string summary;
  std::vector<Headline> headlines;
  BudgetCharts charts;
  std::vector<std::string> headings;
  std::vector<GroupRow> groups;
  std::vector<ProjectRow> projects;
};

std::vector<GroupRow> group_rows(const BudgetReport& report) {
  const auto groups = rows_of(report);
  const auto computed = [](const GroupReport& group) {
    return group.delivered_s + group.in_progress_s;
  };
  double longest = std::numeric_limits<double>::min();
  for (const GroupReport& group : groups)
    longest = std::max({longest, group.owed_s, computed(group)});
  std::vector<GroupRow> rows;
  rows.reserve(groups.size());
  for (const GroupReport& group : groups) {
    rows.push_back({.name = group.name,
                    .depth = group.depth,
                    .cells = cells_of(group),
                    .owed = std::llround(100 * group.owed_s / longest),
                    .computed = std::llround(100 * computed(group) / longest)});
  }
  return rows;
}

}  // namespace

Json BudgetPage::values() {
  const std::scoped_lock lock(mutex_);
  if (clock_.steady() < stale_at_) return values_;
  const Time now = clock_.now();
  const auto [report, window] = scheduler_.with([&](const Scheduler& locked) {
    return std::pair(report_budgets(locked, gate_.why_closed()), locked.books.window());
  });
  Values values{.summary = summary_of(report),
                .headlines = headlines_of(report),
                .charts = draw_charts(window, report.groups, now),
                .headings = {kGroupHeadings.begin(), kGroupHeadings.end()},
                .groups = group_rows(report)};
  for (const ProjectStanding& project : report.projects) {
    if (project.debug.value_or(false)) continue;
    values.projects.push_back({.id = project.id.value_or(ProjectId()),
                               .name = project.name,
                               .group = project.group.value_or(kUnbudgetedAccount),
                               .running = describe_rate(project.running),
                               .ready = with_commas(project.ready),
                               .waiting = project.waiting.value_or("")});
  }
  values_ = to_json(values);
  stale_at_ = clock_.steady() + kFreshFor;
  return values_;
}

}  // namespace foldpost
