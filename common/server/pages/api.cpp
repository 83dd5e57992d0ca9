#include <boost/algorithm/string/case_conv.hpp>

#include "common/records/names.hpp"
#include "common/server/journal/fold_case.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/pages/page.hpp"
#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

using boost::json::array;
using boost::json::object;
using stats::Period;
using stats::Standings;

constexpr std::int64_t kUsualRows = 100;
constexpr std::int64_t kMostRows = 1000;

/// The same on every server, and small enough for JavaScript's numbers.
std::int64_t id_of(const std::string& name) {
  constexpr std::size_t kDigits = 13;
  return std::stoll(sha256(name).hex().substr(0, kDigits), nullptr, 16);
}

object object_of(const Standings& /*standings*/, const stats::DonorLine& donor) {
  return {{"name", donor.key},
          {"id", id_of(donor.key)},
          {"score", donor.score.points},
          {"wus", donor.score.units},
          {"rank", donor.rank}};
}

object object_of(const Standings& standings, const stats::TeamLine& team) {
  const stats::TeamCard card = standings.card(team.key);
  return {{"id", team.key},          {"name", card.name}, {"founder", card.founder_name},
          {"url", card.url},         {"logo", ""},        {"score", team.score.points},
          {"wus", team.score.units}, {"rank", team.rank}};
}

template <class Key>
array list_of(const Standings& standings, const std::vector<stats::Line<Key>>& lines) {
  array list;
  for (const auto& line : lines) list.push_back(object_of(standings, line));
  return list;
}

template <class Key>
array page_of(const Standings& standings, const stats::Ranking<Key>& ranking, const Asked& asked) {
  return list_of(standings,
                 ranking.lines(asked.integer("offset", 0, 1'000'000'000).value_or(0),
                               asked.integer("limit", 1, kMostRows).value_or(kUsualRows)));
}

/// Tools that were written for numbered projects get a number where the name is one.
Json project_of(const stats::ProjectLine& project) {
  std::int32_t number = 0;
  std::from_chars(project.name.data(), project.name.data() + project.name.size(), number);
  return std::to_string(number) == project.name ? Json(number) : Json(project.name);
}

Json user(const Site& site, const Asked& asked) {
  const std::string name = asked.name();
  std::vector<stats::Stint> stints;
  std::map<std::optional<std::int64_t>, stats::ActiveHosts> active;
  array projects;
  site.database.read_blocking([&](Transaction& tx) {
    stints = stats::stints_of(tx, name);
    if (stints.empty()) fail_no_donor(name);
    active = stats::active_hosts(tx, name, site.clock.now());
    for (const auto& project : stats::projects_of(tx, name))
      projects.push_back(project_of(project));
  });
  return site.keeper.look([&](const Standings& standings) {
    const auto& ranking = standings.donors().in(Period::all);
    stats::DonorLine donor{.key = name, .rank = ranking.line_of(name).rank};
    array teams;
    for (const stats::Stint& stint : stints) {
      donor.score += stint.score;
      teams.push_back(object{{"team", stint.team},
                             {"name", standings.card(stint.team).name},
                             {"score", stint.score.points},
                             {"wus", stint.score.units},
                             {"last", plain_time(stint.last_at)},
                             {"active_50", active[stint.team].fifty_days},
                             {"active_7", active[stint.team].week}});
    }
    object answer = object_of(standings, donor);
    answer.insert(
        {{"active_50", active[std::nullopt].fifty_days},
         {"active_7", active[std::nullopt].week},
         {"last", plain_time(std::ranges::max(stints, {}, &stats::Stint::last_at).last_at)},
         {"users", ranking.size()}});
    answer["teams"] = std::move(teams);
    answer["projects"] = std::move(projects);
    return answer;
  });
}

Json users(const Site& site, const Asked& asked) {
  if (asked.text("name")) return user(site, asked);
  return site.keeper.look([&](const Standings& standings) {
    return page_of(standings, standings.donors().in(Period::all), asked);
  });
}

Json search_users(const Site& site, const Asked& asked) {
  const auto part = asked.text("query");
  if (!part) throw BadInput("give a part of a name, as in ?query=ada");
  return site.keeper.look([&](const Standings& standings) {
    return list_of(standings, standings.search_donors(*part, Period::all, kUsualRows));
  });
}

Json team_numbered(const Site& site, std::int64_t number) {
  return site.keeper.look([&](const Standings& standings) {
    require_team(standings, number);
    return object_of(standings, standings.teams().in(Period::all).line_of(number));
  });
}

Json team(const Site& site, const Asked& asked) {
  return team_numbered(site, asked.team());
}

Json find_team(const Site& site, const Asked& asked) {
  const std::string name = asked.name();
  const auto number =
      site.database.read_blocking([&](Transaction& tx) { return registers::team_named(tx, name); })
          .transform([](const Team& found) { return found.number; })
          .or_else([&] { return unfounded_number(fold_case(name)); });
  if (!number) throw HttpError(Status::not_found, "no team is named {}", name);
  return team_numbered(site, *number);
}

Json teams(const Site& site, const Asked& asked) {
  return site.keeper.look([&](const Standings& standings) {
    return page_of(standings, standings.teams().in(Period::all), asked);
  });
}

Json members(const Site& site, const Asked& asked) {
  const std::int64_t number = asked.team();
  const auto lines = site.keeper.look([&](const Standings& standings) {
    require_team(standings, number);
    asked.expect_rows(standings.members(number).size());
    return standings.members(number).all();
  });
  array rows;
  rows.push_back(array{"name", "id", "rank", "score", "wus"});
  in_pieces(lines, [&](std::span<const stats::DonorLine> piece) {
    site.keeper.look([&](const Standings& standings) {
      for (const auto& [name, score, rank_in_team] : piece) {
        rows.push_back(array{name, id_of(name),
                             standings.donors().in(Period::all).line_of(name).rank, score.points,
                             score.units});
      }
    });
  });
  return rows;
}

/// `League` gives the league from the standings, and `Rank` a ranking from the database.
template <auto League, auto Rank>
Json monthly(const Site& site, const Asked& asked) {
  const std::chrono::year_month_day today(stats::date_of(stats::day_of(site.clock.now())));
  const std::chrono::year year(
      static_cast<int>(asked.integer("year", 1970, 9999).value_or(static_cast<int>(today.year()))));
  const std::chrono::month month(static_cast<unsigned>(
      asked.integer("month", 1, 12).value_or(static_cast<unsigned>(today.month()))));
  const stats::Days days = stats::days_of(year / month);
  auto rows = site.keeper.look([&](const Standings& standings) -> std::optional<array> {
    for (const auto& window : (standings.*League)().windows()) {
      if (window.days == days) return page_of(standings, window.ranking, asked);
    }
    asked.expect_rows((standings.*League)().in(Period::all).size());
    return std::nullopt;
  });
  if (!rows) {
    const auto ranking =
        site.database.read_blocking([&](Transaction& tx) { return Rank(tx, days); });
    rows = site.keeper.look(
        [&](const Standings& standings) { return page_of(standings, ranking, asked); });
  }
  for (Json& row : *rows) row.as_object()["credit"] = row.at("score").as_int64();
  return *std::move(rows);
}

Json unit(const Site& site, const Asked& asked) {
  constexpr std::array kCodes{"Ok", "Dumped", "Faulty", "Cancelled"};
  constexpr std::size_t kDigitsOfCpuid = 16;
  const auto& place = asked.captures;
  check_label("the project", place[0]);
  array rows;
  for (const stats::Earning& each : site.database.read_blocking([&](Transaction& tx) {
         return stats::earnings_of_unit(tx, place[0], parse_integer("the run", place[1]),
                                        parse_integer("the clone", place[2]),
                                        parse_integer("the gen", place[3]));
       })) {
    rows.push_back(
        object{{"user", each.name},
               {"team", each.team},
               {"cpuid", boost::to_upper_copy(each.host.hex().substr(0, kDigitsOfCpuid))},
               {"credit", each.points},
               {"assign_time", plain_time(each.issued_at)},
               {"credit_time", plain_time(each.at)},
               {"days", to_seconds(each.at - each.issued_at) / to_seconds(24h)},
               {"code", kCodes.at(std::to_underlying(each.fate))}});
  }
  return rows;
}

}  // namespace

std::vector<std::pair<std::string, ApiCall>> api_routes() {
  return {{"/user", users},
          {"/user/monthly", monthly<&Standings::donors, stats::rank_donors>},
          {"/user/{}", user},
          {"/search/user", search_users},
          {"/team", teams},
          {"/team/monthly", monthly<&Standings::teams, stats::rank_teams>},
          {"/team/find", find_team},
          {"/team/{}", team},
          {"/team/{}/members", members},
          {"/project/{}/run/{}/clone/{}/gen/{}", unit}};
}

}  // namespace foldpost::web
