#include "common/server/pages/contenders.hpp"
#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

constexpr std::int64_t kMostTeamsInChallenge = 50;
constexpr stats::Day kMostDaysInChallenge = 366;

stats::Day parse_day(std::string_view what, const std::optional<std::string>& text) {
  std::istringstream stream(text.value_or(""));
  std::chrono::sys_days date;
  constexpr std::size_t kBytesInDate = 10;
  if (stream.view().size() != kBytesInDate || !(stream >> std::chrono::parse("%F", date)))
    throw BadInput("{} must be a date such as 2027-03-01", what);
  return stats::day_of(date);
}

std::int64_t points_in_challenge(const Contender& team) {
  return stats::sum_of(team.days, {}).points;
}

/// `teams` has the best first.
std::string state_of_challenge(const std::vector<Contender>& teams, stats::Days days,
                               stats::Day today) {
  if (today < days.first)
    return fmt::format("It begins in {}.", count_of(days.first - today, "day"));
  const bool has_ended = today > days.last;
  const std::string when = has_ended ? "It has ended."
                                     : fmt::format("This is day {} of {}.", today - days.first + 1,
                                                   days.last - days.first + 1);
  const std::int64_t best = points_in_challenge(teams.front());
  if (best == 0) return when + " No team has scored.";
  if (teams.size() > 1 && points_in_challenge(teams[1]) == best)
    return when + " The first place is shared.";
  return fmt::format("{} {} {}.", when, teams.front().name, has_ended ? "won" : "leads");
}

Table challenge_table(const std::vector<Contender>& teams, stats::Day today) {
  std::vector<Row> rows;
  std::int64_t rank = 0;
  std::optional<std::int64_t> last_points;
  for (const Contender& team : teams) {
    const stats::Score score = stats::sum_of(team.days, {});
    if (std::exchange(last_points, score.points) != score.points) rank = std::ssize(rows) + 1;
    rows.push_back({figure(rank), words(team.name, team.link), figure(score.points),
                    figure(points_in_challenge(teams.front()) - score.points),
                    figure(stats::sum_of(team.days, {.first = today, .last = today}).points),
                    figure(score.units)});
  }
  return {.id = "standings",
          .title = "Standings",
          .note =
              "Days are in UTC, and both the first and the last count. Points leave a team's score "
              "if their result proves invalid.",
          .columns = {{"Rank", kNarrowFigure},
                      "Team",
                      {"Points", kFigure},
                      {"Behind", kFigure},
                      {"Today", kFigure},
                      {"Units", kFigure}},
          .rows = rows_for(std::move(rows))};
}

void show_challenge(Page& page, const Site& site, const Asked& asked) {
  if (!asked.text("from") && !asked.text("to")) return;
  const stats::Days days{.first = parse_day("The first day", asked.text("from")),
                         .last = parse_day("The last day", asked.text("to"))};
  if (days.last < days.first) throw BadInput("The last day is before the first");
  require_between("The number of days", days.last - days.first + 1, 1, kMostDaysInChallenge);
  const auto title = asked.text("title");
  auto teams = teams_asked_for(site, asked, kMostTeamsInChallenge, days);
  if (teams.empty()) throw BadInput("Name the teams that take part");

  // By number, so that the link holds when a team changes its name.
  const auto numbers =
      teams | std::views::transform([](const Contender& team) { return team.team.value_or(0); });
  page.values["link"] =
      asked.site_url + asked.link_with({{"teams", fmt::to_string(fmt::join(numbers, ","))}});
  std::ranges::stable_sort(teams, std::greater(), points_in_challenge);
  const stats::Day today = stats::day_of(site.clock.now());
  page.title = title.value_or("A challenge");
  page.subject = title.value_or("challenge");
  page.values["dates"] = fmt::format("From {} to {}", date_text(days.first), date_text(days.last));
  page.values["state"] = state_of_challenge(teams, days, today);
  if (points_in_challenge(teams.front()) > 0) {
    page.values["chart"] =
        line_chart("Points so far", teams,
                   {.first = days.first - 1, .last = std::clamp(today, days.first, days.last)},
                   [](const Contender& team, stats::Day day) {
                     return stats::sum_of(team.days, {.last = day}).points;
                   });
  }
  page.tables.push_back(challenge_table(teams, today));
}

}  // namespace

Page challenge_page(const Site& site, const Asked& asked) {
  return answer_form({.form = "challenge.html", .title = "Run a challenge"}, asked,
                     {"title", "from", "to", "teams"},
                     [&](Page& page) { show_challenge(page, site, asked); });
}

}  // namespace foldpost::web
