#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"

namespace foldpost::web {
namespace {

constexpr std::size_t kProjectsShown = 6;
constexpr std::int64_t kLeadersShown = 5;

/// A peer's own words may name addresses and paths, so the public gets none of them.
Cell state_of(const PeerStatus& server) {
  if (!server.reachable) return {.text = "Out of reach", .tone = "bad"};
  if (server.problem) return {.text = "Not taking results", .tone = "bad"};
  return {.text = "Up", .tone = "good"};
}

Table servers_table(const Site& site, std::map<std::string, std::int64_t> held, Time now) {
  std::vector<Row> rows;
  for (const PeerStatus& server : site.servers()) {
    const bool collects = server.role == Role::collect;
    rows.push_back({words(server.name), words(collects ? "Collector" : "Work server"),
                    state_of(server), collects ? figure(held[server.name]) : Cell{},
                    server.followed_at ? moment(*server.followed_at, now)
                                       : Cell{.text = "not yet", .tone = "quiet"}});
  }
  return {
      .id = "servers",
      .title = "Servers",
      .note = fmt::format("As {} sees them. While a work server is out of reach, collectors credit "
                          "its results and hold them for it.",
                          site.server),
      .columns = {"Server", "Role", "State", {"Results held", kFigure}, {"Last heard", kFigure}},
      .rows = rows_for(std::move(rows))};
}

void add_leaders(Page& page, const stats::Standings& standings) {
  std::vector<Row> donors;
  for (const auto& donor : standings.donors().in(stats::Period::day).lines(0, kLeadersShown)) {
    donors.push_back(
        {figure(donor.rank), words(donor.key, donor_link(donor.key)), figure(donor.score.points)});
  }
  std::vector<Row> teams;
  for (const auto& team : standings.teams().in(stats::Period::day).lines(0, kLeadersShown)) {
    teams.push_back({figure(team.rank), words(standings.card(team.key).name, team_link(team.key)),
                     figure(team.score.points)});
  }
  page.tables.push_back({.id = "donors",
                         .title = "Donors today",
                         .nothing = "Nobody yet.",
                         .columns = {{"Rank", kNarrowFigure}, "Donor", {"Points", kFigure}},
                         .rows = rows_for(std::move(donors))});
  page.tables.push_back({.id = "teams",
                         .title = "Teams today",
                         .nothing = "None yet.",
                         .columns = {{"Rank", kNarrowFigure}, "Team", {"Points", kFigure}},
                         .rows = rows_for(std::move(teams))});
}

}  // namespace

Page network_page(const Site& site, const Asked& asked) {
  asked.expect_slowness();
  const Time now = site.clock.now();
  const stats::Day today = stats::day_of(now);
  Page page{.form = "network.html", .title = "Network"};
  const auto [donors_today, donors,
              hosts] = site.keeper.look([&](const stats::Standings& standings) {
    add_leaders(page, standings);
    return std::tuple(standings.donors().in(stats::Period::day).size(),
                      standings.donors().in(stats::Period::all).size(),
                      stats::ActiveHosts{.day = standings.hosts().count_since(now - 24h),
                                         .week = standings.hosts().count_since(now - (7 * 24h))});
  });
  const auto projects = list_projects(site);
  page.set("projects",
           std::vector(std::from_range, projects | std::views::filter(&ProjectSummary::is_current) |
                                            std::views::take(kProjectsShown)));
  page.values["project_count"] = projects.size();
  page.tables.push_back(table_of_projects(projects));
  site.database.read_blocking([&](Transaction& tx) {
    const stats::Series days = stats::network_days(tx, chart_days(asked, today));
    const stats::Score so_far = stats::sum_of(days, stats::days_of(stats::Period::day, today));
    const auto held = stats::count_held(tx);
    page.set("headlines",
             std::vector<Headline>{
                 {.label = "Points today",
                  .value = with_commas(so_far.points),
                  .note = "from " + count_of(so_far.units, "unit")},
                 {.label = "Active hosts",
                  .value = with_commas(hosts.day),
                  .note = fmt::format("in 24 hours; {} in 7 days", with_commas(hosts.week))},
                 {.label = "Donors today",
                  .value = with_commas(donors_today),
                  .note = fmt::format("of {} in all", with_commas(donors))},
                 {.label = "Held by collectors",
                  .value = with_commas(
                      std::ranges::fold_left(std::views::values(held), 0L, std::plus())),
                  .note = "credited, not yet forwarded"}});
    add_chart(page, days, today);
    page.tables.push_back(servers_table(site, held, now));
  });
  return page;
}

}  // namespace foldpost::web
