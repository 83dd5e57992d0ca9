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
          .columns = {"Unit",
                      {"Host", "key minor"},
                      {"Returned", kFigure},
                      {"Points", kFigure},
                      {"State", kMinor}},
          .rows = rows_for(std::move(units), [now](const stats::Earning& unit) {
            const Unit place{.project_name = unit.project_name,
                             .run = unit.run,
                             .clone = unit.clone,
                             .gen = unit.gen};
            return Row{words(place.describe(), "/unit/" + unit.ticket.hex()),
                       words(short_key(unit.host)), moment(unit.at, now), figure(unit.points),
                       fate_of(unit)};
          })};
}

Table hosts_table(std::vector<stats::HostLine> hosts, Time now) {
  return {.id = "hosts",
          .columns = {{"Host", "key"},
                      {"Last unit", kFigure},
                      {"Points", kFigure},
                      {"Units", kMinorFigure}},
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
  return {.id = "bonus",
          .columns = {{"Donor key", "key"},
                      {"Good units", kFigure},
                      {"Invalid", kMinorFigure},
                      "Standing"},
          .rows = rows_for(std::move(rows))};
}

Table projects_table(std::vector<stats::ProjectLine> projects) {
  return {.id = "projects",
          .columns = {"Project", {"Points", kFigure}, {"Units", kFigure}},
          .rows = rows_for(std::move(projects), [](const stats::ProjectLine& project) {
            return Row{words(project.name), figure(project.score.points),
                       figure(project.score.units)};
          })};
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
          .columns = {"Team",
                      {"Rank in it", kFigure},
                      {"Points", kFigure},
                      {"Last unit", kMinorFigure}},
          .rows = rows_for(std::move(rows))};
}

template <class T>
std::vector<T> first_of(std::vector<T> items, std::int64_t count) {
  items.resize(std::min(count, std::ssize(items)));
  return items;
}

}  // namespace

Page donor_page(const Site& site, const Asked& asked) {
  const std::string name = asked.name();
  const Time now = site.clock.now();
  const stats::Day today = stats::day_of(now);
  const std::int64_t count = asked.text("csv") ? kRowsInCsv : kRowsShown;
  Page page{.form = "donor.html", .title = name};
  std::vector<stats::Stint> stints;
  std::vector<Headline> activity;
  site.database.read_blocking([&](Transaction& tx) {
    auto units = stats::latest_earnings(tx, name, count);
    if (units.empty()) fail_no_donor(name);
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
    page.tables.push_back(projects_table(first_of(stats::projects_of(tx, name), count)));
  });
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
  });
  page.values["badge"] = link_to("/badge.svg", {{"name", name}});
  page.values["certificate"] = link_to("/certificate", {{"name", name}});
  return page;
}

}  // namespace foldpost::web
