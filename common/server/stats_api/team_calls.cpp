#include "common/server/journal/fold_case.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/pages/page.hpp"
#include "common/server/stats_api/calls.hpp"
#include "common/server/stats_api/rows.hpp"

namespace foldpost::web {
namespace {

using boost::json::array;
using boost::json::object;
using stats::Period;
using stats::Standings;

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
  const auto part = asked.text("q");
  return site.keeper.look([&](const Standings& standings) {
    if (!part) return page_of(standings, standings.teams().in(Period::all), asked);
    const RowSpan span(asked);
    asked.expect_rows(span.first + span.count);
    auto found = standings.search_teams(*part, Period::all, span.first + span.count);
    // A tool that looks a name up takes the first.
    std::ranges::stable_partition(
        found, [&](const stats::TeamLine& line) { return standings.card(line.key).name == *part; });
    return list_of(standings, std::vector(std::from_range, found | std::views::drop(span.first) |
                                                               std::views::take(span.count)));
  });
}

Json count_teams(const Site& site, const Asked& /*asked*/) {
  return site.keeper.look(
      [](const Standings& standings) { return standings.teams().in(Period::all).size(); });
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
        rows.push_back(array{name, stats::id_of(name),
                             standings.donors().in(Period::all).line_of(name).rank, score.points,
                             score.units});
      }
    });
  });
  return rows;
}

}  // namespace

std::vector<ApiRoute> team_calls() {
  return {{"/team", teams, {"q", "limit", "offset"}},
          {"/team/monthly",
           monthly<&Standings::teams, stats::rank_teams>,
           {"month", "year", "limit", "offset"}},
          {"/team/count", count_teams},
          {"/team/find", find_team, {"name"}},
          {"/team/{}", team},
          {"/team/{}/members", members}};
}

}  // namespace foldpost::web
