#include "common/server/journal/ledger_tables.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/stats/rivalry.hpp"

namespace foldpost::web {
namespace {

using stats::Fate;
using stats::Standings;

constexpr std::int64_t kRowsShown = 20;
constexpr std::int64_t kRowsInCsv = 5000;
constexpr std::size_t kDigitsOfKey = 12;

std::string short_key(const PublicKey& key) {
  return key.hex().substr(0, kDigitsOfKey);
}

Cell fate_of(const stats::Earning& unit) {
  if (unit.fate == Fate::invalid) return {.text = "Invalid", .tone = "bad"};
  if (unit.fate == Fate::cancelled) return {.text = "Cancelled", .tone = "bad"};
  if (unit.fate == Fate::released) return {.text = "Not computed", .tone = "quiet"};
  return words(unit.held_by ? "Credited; held by " + *unit.held_by : "Credited");
}

Table units_table(std::vector<stats::Earning> units, Time now) {
  return {.id = "units",
          .title = "Latest units",
          .columns = {"Unit", {"Host", "key"}, {"Returned", kFigure}, {"Points", kFigure}, "State"},
          .rows = rows_for(std::move(units), [now](const stats::Earning& unit) {
            const Unit place{.project_name = unit.project_name,
                             .run = unit.run,
                             .clone = unit.clone,
                             .gen = unit.gen};
            return Row{words(place.describe(), unit_link(unit.ticket)), words(short_key(unit.host)),
                       moment(unit.at, now), figure(unit.points), fate_of(unit)};
          })};
}

Table hosts_table(std::vector<stats::HostLine> hosts, Time now) {
  return {
      .id = "hosts",
      .title = "Latest hosts",
      .nothing = "None has been credited yet.",
      .columns = {{"Host", "key"}, {"Last unit", kFigure}, {"Points", kFigure}, {"Units", kFigure}},
      .rows = rows_for(std::move(hosts), [now](const stats::HostLine& host) {
        return Row{words(short_key(host.host)), moment(host.last_at, now),
                   figure(host.score.points), figure(host.score.units)};
      })};
}

/// Standing belongs to a passkey, and a name may be used with several.
Table bonus_table(Transaction& tx, const std::vector<stats::HostLine>& hosts) {
  std::set<PublicKey> seen;
  std::vector<Row> rows;
  for (const stats::HostLine& host : hosts) {
    if (!seen.insert(host.donor).second) continue;
    const Standing standing = ledger_standing(tx, host.donor);
    rows.push_back({words(short_key(host.donor)), figure(standing.good_share / kWholeUnit),
                    figure(standing.bad_tickets),
                    standing.earns_bonus()
                        ? Cell{.text = "Earns the bonus", .tone = "good"}
                        : words("Needs " + count_of(standing.units_to_bonus(), "more good unit"))});
  }
  return {
      .id = "bonus",
      .title = "Bonus standing",
      .nothing = "No good unit yet.",
      .note =
          "Standing belongs to a passkey. It takes 10 good units, and 80% of those taken to be "
          "good. A work server also counts units that expired, which this leaves out. Each unit's "
          "page says why it had no bonus.",
      .columns = {{"Donor key", "key"}, {"Good units", kFigure}, {"Invalid", kFigure}, "Standing"},
      .rows = rows_for(std::move(rows))};
}

Table projects_table(const Standings& standings, const std::vector<stats::ProjectLine>& projects) {
  std::vector<Row> rows;
  rows.reserve(projects.size());
  for (const stats::ProjectLine& project : projects) {
    rows.push_back({words(project.name, project_link(standings.projects(), project.id)),
                    figure(project.score.points), figure(project.score.units)});
  }
  return {.id = "projects",
          .title = "Top projects",
          .nothing = "None yet.",
          .columns = {"Project", {"Points", kFigure}, {"Units", kFigure}},
          .rows = rows_for(std::move(rows))};
}

Table teams_table(const Standings& standings, const std::vector<stats::Stint>& stints, Time now) {
  std::vector<Row> rows;
  rows.reserve(stints.size());
  for (const stats::Stint& stint : stints) {
    rows.push_back({words(standings.card(stint.team).name, team_link(stint.team)),
                    figure(standings.members(stint.team).line_of(stint.name).rank),
                    figure(stint.score.points), moment(stint.last_at, now)});
  }
  return {.id = "teams",
          .title = "Teams",
          .nothing = "None yet.",
          .columns = {"Team", {"Rank in it", kFigure}, {"Points", kFigure}, {"Last unit", kFigure}},
          .rows = rows_for(std::move(rows))};
}

template <class T>
std::vector<T> first_of(std::vector<T> items, std::int64_t count) {
  items.resize(std::min(count, std::ssize(items)));
  return items;
}

/// A client links here from the moment that it has joined.
Page newcomer_page(const Site& site, const std::string& name) {
  constexpr std::int64_t kNamesSuggested = 5;
  Page page{.form = "newcomer.html", .title = "No units yet"};
  page.values["name"] = name;
  std::vector<Cell> similar;
  for (const stats::DonorLine& donor : site.keeper.look([&](const Standings& standings) {
         return standings.search_donors(name, stats::Period::all, kNamesSuggested);
       }))
    similar.push_back(words(donor.key, donor_link(donor.key)));
  page.set("similar", similar);
  return page;
}

}  // namespace

Page donor_page(const Site& site, const Asked& asked) {
  const std::string name = asked.name();
  const Time now = site.clock.now();
  const stats::Day today = stats::day_of(now);
  const std::int64_t count = asked.text("csv") ? kRowsInCsv : kRowsShown;
  Page page{.form = "donor.html", .title = name, .subject = "donor " + name};
  std::vector<stats::Stint> stints;
  std::vector<Headline> activity;
  std::vector<stats::ProjectLine> projects;
  const bool is_known = site.database.read_blocking([&](Transaction& tx) {
    auto units = stats::latest_earnings(tx, name, count);
    if (units.empty()) return false;
    auto hosts = stats::hosts_of(tx, name, count);
    const stats::Series days = stats::donor_days(tx, name, chart_days(asked, today));
    const stats::ActiveHosts active = stats::active_hosts(tx, name, now)[std::nullopt];
    activity = {{.label = "Active hosts",
                 .value = with_commas(active.week),
                 .note = fmt::format("in 7 days; {} in 50", with_commas(active.fifty_days))},
                pace_headline(stats::pace_of(days, now))};
    stints = first_of(stats::stints_of(tx, name), count);
    add_chart(page, days, today);
    page.tables.push_back(units_table(std::move(units), now));
    page.tables.push_back(bonus_table(tx, hosts));
    page.tables.push_back(hosts_table(std::move(hosts), now));
    projects = first_of(stats::projects_of(tx, name), count);
    return true;
  });
  if (!is_known && asked.text("csv")) fail_no_donor(name);
  if (!is_known) return newcomer_page(site, name);
  site.keeper.look([&](const Standings& standings) {
    const auto& ranking = standings.donors().in(stats::Period::all);
    const stats::DonorLine donor = ranking.line_of(name);
    std::vector headlines{points_headline(donor.score),
                          rank_headline(donor, ranking.size(), "donor")};
    headlines.append_range(activity);
    page.set("headlines", headlines);
    page.values["has_points"] = donor.score.units > 0;
    page.tables.push_back(periods_table(standings.donors(), name));
    page.tables.push_back(teams_table(standings, stints, now));
    page.tables.push_back(projects_table(standings, projects));
  });
  page.values["compare"] = link_to("/compare", {{"donors", name}});
  add_sharing(page, asked, {{"name", name}}, donor_link(name));
  return page;
}

}  // namespace foldpost::web
