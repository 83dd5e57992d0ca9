#include "common/server/pages/pages.hpp"
#include "common/server/pages/team_members.hpp"
#include "common/server/stats/rivalry.hpp"

namespace foldpost::web {
namespace {

using stats::Period;
using stats::Standings;

constexpr std::int64_t kRivalsEachWay = 5;
constexpr double kLongestForecastDays = 3650;

struct Rival {
  stats::TeamLine line;
  std::string name;
  double pace = 0;
  std::optional<double> days_to_meet;
  bool is_ahead = false;
};

/// The teams around `team` in the all-time ranking, and itself.
std::vector<Rival> neighbours(const Standings& standings, std::int64_t team) {
  const auto& ranking = standings.teams().in(Period::all);
  const std::int64_t place = ranking.place_of(team);
  const std::int64_t first = std::max<std::int64_t>(0, place - kRivalsEachWay);
  std::vector<Rival> rivals;
  for (const stats::TeamLine& line : ranking.lines(first, place - first + 1 + kRivalsEachWay)) {
    rivals.push_back({.line = line,
                      .name = standings.card(line.key).name,
                      .is_ahead = first + std::ssize(rivals) < place});
  }
  return rivals;
}

void forecast(Transaction& tx, std::vector<Rival>& rivals, const stats::Runner& us, Time now) {
  const auto numbers =
      rivals | std::views::transform([](const Rival& rival) { return rival.line.key; });
  auto days = stats::team_days(tx, std::ranges::to<std::vector>(numbers),
                               stats::pace_days(stats::day_of(now)));
  for (Rival& rival : rivals) {
    rival.pace = stats::pace_of(days[rival.line.key], now);
    const auto meeting =
        stats::days_to_meet(us, {.points = rival.line.score.points, .pace = rival.pace});
    if (meeting && *meeting < kLongestForecastDays && rival.is_ahead == (us.pace > rival.pace))
      rival.days_to_meet = meeting;
  }
}

std::string in_days(double days) {
  if (days < 1.0 / 24) return "within the hour";
  if (days < 2) return "in " + count_of(std::llround(days * 24), "hour");
  if (days < 730) return "in " + count_of(std::llround(days), "day");
  return "in " + count_of(std::llround(days / 365), "year");
}

/// The next to be overtaken, and the next to overtake.
std::vector<std::string> outlook(const std::vector<Rival>& rivals) {
  std::vector<std::string> sentences;
  for (const bool ahead : {true, false}) {
    const Rival* next = nullptr;
    for (const Rival& rival : rivals) {
      if (rival.is_ahead == ahead && rival.days_to_meet &&
          (next == nullptr || rival.days_to_meet < next->days_to_meet))
        next = &rival;
    }
    if (next == nullptr) continue;
    sentences.push_back(fmt::format("At this pace it {} {} {}.",
                                    ahead ? "overtakes" : "is overtaken by", next->name,
                                    in_days(next->days_to_meet.value_or(0))));
  }
  if (sentences.empty())
    sentences.emplace_back("At this pace it keeps its place among its neighbours.");
  return sentences;
}

Table rivals_table(std::vector<Rival> rivals, const stats::TeamLine& us) {
  return {.id = "rivals",
          .title = "Overtaking",
          .nothing = "No team has points yet.",
          .columns = {{"Rank", kNarrowFigure},
                      "Team",
                      {"Gap", kFigure},
                      {"Points a day", kFigure},
                      "Outlook"},
          .rows = rows_for(std::move(rivals), [us](const Rival& rival) {
            const bool is_us = rival.line.key == us.key;
            Cell meeting;
            if (rival.days_to_meet) {
              meeting = {.text = (rival.is_ahead ? "We pass it " : "It passes us ") +
                                 in_days(*rival.days_to_meet),
                         .tone = rival.is_ahead ? "good" : "bad"};
            }
            return Row{figure(rival.line.rank),
                       is_us ? Cell{.text = rival.name, .tone = "self"}
                             : words(rival.name, team_link(rival.line.key)),
                       figure(rival.line.score.points - us.score.points),
                       figure(std::llround(rival.pace)), meeting};
          })};
}

void add_card(Page& page, std::int64_t team, const stats::TeamCard& card) {
  page.title = card.name;
  std::string origin = team == 0 ? "for those in no team" : "nobody leads it yet";
  if (card.founded_at) {
    origin = fmt::format("founded on {}{}", date_text(stats::day_of(*card.founded_at)),
                         card.founder_name.empty() ? "" : " by " + card.founder_name);
  }
  page.values["number"] = team;
  page.values["origin"] = origin;
  page.values["url"] = card.url;
  page.values["description"] = card.description;
}

}  // namespace

Page team_page(const Site& site, const Asked& asked) {
  const std::int64_t number = asked.team();
  const Time now = site.clock.now();
  const stats::Day today = stats::day_of(now);
  Page page{.form = "team.html", .subject = fmt::format("team {}", number)};
  stats::TeamLine team;
  std::vector<Rival> rivals;
  std::vector<Headline> headlines;
  site.keeper.look([&](const Standings& standings) {
    const auto& ranking = standings.teams().in(Period::all);
    team = ranking.line_of(number);
    rivals = neighbours(standings, number);
    headlines = {points_headline(team.score), rank_headline(team, ranking.size(), "team"),
                 members_headline(standings.roster(number), now)};
    page.values["is_known"] = standings.has_team(number);
    add_card(page, number, standings.card(number));
    page.tables.push_back(periods_table(standings.teams(), number));
    page.tables.append_range(member_tables(standings, team, asked, now));
  });
  site.database.read_blocking([&](Transaction& tx) {
    const stats::Series days = stats::team_days(tx, {number}, chart_days(asked, today))[number];
    const double pace = stats::pace_of(days, now);
    headlines.push_back(pace_headline(pace));
    forecast(tx, rivals, {.points = team.score.points, .pace = pace}, now);
    add_chart(page, days, today);
  });
  page.set("headlines", headlines);
  page.values["has_points"] = team.score.units > 0;
  std::vector<std::int64_t> nearest{number};
  for (const Rival& rival : rivals) {
    if (rival.line.key != number && std::abs(rival.line.rank - team.rank) <= 2)
      nearest.push_back(rival.line.key);
  }
  nearest.resize(std::min<std::size_t>(nearest.size(), kRivalsEachWay));
  page.values["compare"] =
      link_to("/compare", {{"teams", fmt::to_string(fmt::join(nearest, ","))}});
  add_sharing(page, asked, {{"team", std::to_string(number)}}, team_link(number));
  page.set("outlook", outlook(rivals));
  page.tables.push_back(rivals_table(std::move(rivals), team));
  return page;
}

}  // namespace foldpost::web
