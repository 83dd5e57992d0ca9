#include "common/server/pages/contenders.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/stats/rivalry.hpp"

namespace foldpost::web {
namespace {

constexpr stats::Day kDaysCompared = 60;

enum class Compared : std::uint8_t { daily, total };
BOOST_DESCRIBE_ENUM(Compared, daily, total)

Table comparison_table(std::vector<Contender> contenders, Time now) {
  const stats::Day today = stats::day_of(now);
  const auto row_of = [now, today](const Contender& each) {
    return Row{words(each.name, each.link),
               words(each.team ? "Team" : "Donor"),
               each.score.units > 0 ? figure(each.rank) : Cell{},
               figure(each.score.points),
               figure(stats::sum_of(each.days, {.first = today}).points),
               figure(std::llround(stats::pace_of(each.days, now))),
               figure(stats::sum_of(each.days, {}).points)};
  };
  return {.id = "figures",
          .title = "Figures",
          .columns = {"Name",
                      "Kind",
                      {"Rank", kFigure},
                      {"Points", kFigure},
                      {"Today", kFigure},
                      {"Points a day", kFigure},
                      {"Last 60 days", kFigure}},
          .rows = rows_for(std::move(contenders), row_of)};
}

void compare(Page& page, const Site& site, const Asked& asked) {
  const Time now = site.clock.now();
  const stats::Days days{.first = stats::day_of(now) - kDaysCompared + 1,
                         .last = stats::day_of(now)};
  auto contenders = teams_asked_for(site, asked, kMostLinesInChart, days);
  contenders.append_range(donors_asked_for(site, asked, kMostLinesInChart, days));
  if (contenders.empty()) return;
  require_between("The number of teams and donors", contenders.size(), 1, kMostLinesInChart);
  const bool is_total =
      parse_enum<Compared>(asked.text("show").value_or("daily")) == Compared::total;
  page.values["chart"] = line_chart(
      is_total ? "Points in all" : "Points a day", contenders, days,
      [&](const Contender& each, stats::Day day) {
        return is_total ? each.score.points - stats::sum_of(each.days, {.first = day + 1}).points
                        : stats::sum_of(each.days, {.first = day, .last = day}).points;
      });
  page.tables.push_back(comparison_table(std::move(contenders), now));
}

}  // namespace

Page compare_page(const Site& site, const Asked& asked) {
  return answer_form({.form = "compare.html", .title = "Compare", .subject = "comparison"}, asked,
                     {"teams", "donors", "show"}, [&](Page& page) { compare(page, site, asked); });
}

}  // namespace foldpost::web
