#include <boost/url/pct_string_view.hpp>

#include "common/records/names.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/pages/page.hpp"
#include "common/server/stats_api/calls.hpp"
#include "common/server/stats_api/rows.hpp"

namespace foldpost::web {
namespace {

using boost::json::array;
using boost::json::object;
using stats::Period;
using stats::Standings;

constexpr std::int64_t kMostHostsRead = 5000;

/// What one name has earned: for all teams or, with `team=`, for that one.
struct DonorWork {
  std::string name;
  std::vector<stats::Stint> stints;
  std::map<std::optional<std::int64_t>, stats::ActiveHosts> active;
  std::optional<std::int64_t> team;
};

/// Some tools write a space in a path as "+", and others leave a real "+" as it is.
std::string name_in_path(const Site& site, const Asked& asked) {
  const std::string segment = split(asked.encoded_path, "/").at(2);
  std::string spaced = boost::urls::pct_string_view(segment).decode({true});
  return site.keeper.look([&](const Standings& standings) {
    return standings.donors().in(Period::all).find(spaced) ? spaced : asked.name();
  });
}

/// From /user/NAME, /uid/ID or `name=`.
std::string name_asked_for(const Site& site, const Asked& asked) {
  if (asked.captures.empty()) return asked.name();
  if (asked.path.at(1) != "uid") return name_in_path(site, asked);
  const std::int64_t id = parse_integer("the id", asked.captures.front());
  auto name =
      site.database.read_blocking([&](Transaction& tx) { return stats::name_with_id(tx, id); });
  if (!name) throw HttpError(Status::not_found, "no donor has the id {}", id);
  return *std::move(name);
}

DonorWork read_work(const Site& site, std::string name, std::optional<std::int64_t> team = {}) {
  DonorWork work{.name = std::move(name), .team = team};
  site.database.read_blocking([&](Transaction& tx) {
    work.stints = stats::stints_of(tx, work.name);
    work.active = stats::active_hosts(tx, work.name, site.clock.now());
  });
  if (work.stints.empty()) fail_no_donor(work.name);
  std::erase_if(work.stints,
                [&](const stats::Stint& stint) { return team.value_or(stint.team) != stint.team; });
  if (work.stints.empty())
    throw HttpError(Status::not_found, "{} has no points for team {}", work.name, team.value_or(0));
  return work;
}

object object_of_stint(const Standings& standings, const stats::Stint& stint,
                       const stats::ActiveHosts& active) {
  return {{"team", stint.team},
          {"name", standings.card(stint.team).name},
          {"score", stint.score.points},
          {"wus", stint.score.units},
          {"last", plain_time(stint.last_at)},
          {"active_50", active.fifty_days},
          {"active_7", active.week}};
}

array project_ids_of(const Site& site, const std::string& name) {
  array ids;
  for (const stats::ProjectLine& project :
       site.database.read_blocking([&](Transaction& tx) { return stats::projects_of(tx, name); })) {
    if (Json id = project_id_of(project.name); !std::ranges::contains(ids, id))
      ids.push_back(std::move(id));
  }
  return ids;
}

Json user_named(const Site& site, const Asked& asked, std::string name) {
  DonorWork work = read_work(site, std::move(name), asked.integer("team", 0, kMaxTeam));
  object answer = site.keeper.look([&](const Standings& standings) {
    const auto& ranking =
        work.team ? standings.members(*work.team) : standings.donors().in(Period::all);
    stats::DonorLine donor{.key = work.name, .rank = ranking.line_of(work.name).rank};
    array teams;
    for (const stats::Stint& stint : work.stints) {
      donor.score += stint.score;
      teams.push_back(object_of_stint(standings, stint, work.active[stint.team]));
    }
    object found = object_of(standings, donor);
    found.insert(
        {{"active_50", work.active[work.team].fifty_days},
         {"active_7", work.active[work.team].week},
         {"last", plain_time(std::ranges::max(work.stints, {}, &stats::Stint::last_at).last_at)},
         {"users", ranking.size()}});
    found["teams"] = std::move(teams);
    return found;
  });
  // They are not summed by team, so a filtered answer has none.
  if (!work.team) answer["projects"] = project_ids_of(site, work.name);
  return answer;
}

Json user(const Site& site, const Asked& asked) {
  return user_named(site, asked, name_asked_for(site, asked));
}

Json find_user(const Site& site, const Asked& asked) {
  return user_named(site, asked, asked.text("name").value_or(asked.path.back()));
}

Json user_teams(const Site& site, const Asked& asked) {
  DonorWork work = read_work(site, name_asked_for(site, asked));
  return site.keeper.look([&](const Standings& standings) {
    array teams;
    for (const stats::Stint& stint : work.stints) {
      const object whole =
          object_of(standings, standings.teams().in(Period::all).line_of(stint.team));
      object team = object_of_stint(standings, stint, work.active[stint.team]);
      for (const char* key : {"founder", "url", "logo"}) team[key] = whole.at(key);
      for (const std::string key : {"rank", "score", "wus"}) team['t' + key] = whole.at(key);
      teams.push_back(std::move(team));
    }
    return teams;
  });
}

Json user_projects(const Site& site, const Asked& asked) {
  return project_ids_of(site, read_work(site, name_asked_for(site, asked)).name);
}

Json user_stats(const Site& site, const Asked& asked) {
  const DonorWork work = read_work(site, name_asked_for(site, asked));
  const std::int64_t number = asked.integer("team", 0, kMaxTeam).value_or(work.stints.front().team);
  return site.keeper.look([&](const Standings& standings) {
    require_team(standings, number);
    const stats::TeamLine team = standings.teams().in(Period::all).line_of(number);
    return object{{"name", work.name},
                  {"id", stats::id_of(work.name)},
                  {"earned", standings.donors().in(Period::all).line_of(work.name).score.points},
                  {"contributed", standings.members(number).line_of(work.name).score.points},
                  {"team_total", team.score.points},
                  {"team_name", standings.card(number).name},
                  {"team_url", standings.card(number).url},
                  {"team_rank", team.rank},
                  {"team_urllogo", ""},
                  {"url", asked.site_url + donor_link(work.name)}};
  });
}

Json bonus(const Site& site, const Asked& asked) {
  const auto name = asked.text("user");
  if (!name) throw BadInput("give a donor's name, as in ?user=ada");
  array rows;
  site.database.read_blocking([&](Transaction& tx) {
    // The latest earnings have the passkeys whose every unit was invalid.
    std::vector donors(std::from_range, stats::hosts_of(tx, *name, kMostHostsRead) |
                                            std::views::transform(&stats::HostLine::donor));
    donors.append_range(stats::latest_earnings(tx, *name, kUsualRows) |
                        std::views::transform(&stats::Earning::donor));
    std::set<PublicKey> seen;
    for (const PublicKey& donor : donors) {
      if (!seen.insert(donor).second) continue;
      if (std::ssize(seen) > kUsualRows) asked.expect_slowness();
      const Standing standing = ledger_standing(tx, donor);
      rows.push_back(object{{"user", *name},
                            {"finished", standing.good_share / kWholeUnit},
                            {"expired", standing.bad_tickets},
                            {"active", standing.earns_bonus() ? 1 : 0}});
    }
  });
  return rows;
}

Json users(const Site& site, const Asked& asked) {
  if (asked.text("name")) {
    if (asked.text("limit") || asked.text("offset"))
      throw BadInput("limit and offset cannot be applied to one donor");
    return user(site, asked);
  }
  const auto team = asked.integer("team", 0, kMaxTeam);
  return site.keeper.look([&](const Standings& standings) {
    return page_of(standings, team ? standings.members(*team) : standings.donors().in(Period::all),
                   asked);
  });
}

Json count_users(const Site& site, const Asked& /*asked*/) {
  return site.keeper.look(
      [](const Standings& standings) { return standings.donors().in(Period::all).size(); });
}

Json search_users(const Site& site, const Asked& asked) {
  const auto part = asked.text("query");
  if (!part) throw BadInput("give a part of a name, as in ?query=ada");
  return site.keeper.look([&](const Standings& standings) {
    return list_of(standings, standings.search_donors(*part, Period::all, kUsualRows));
  });
}

}  // namespace

std::vector<ApiRoute> donor_calls() {
  std::vector<ApiRoute> routes{{"/user", users, {"name", "team", "limit", "offset"}},
                               {"/user/monthly",
                                monthly<&Standings::donors, stats::rank_donors>,
                                {"month", "year", "limit", "offset"}},
                               {"/user/find", find_user, {"name", "team"}},
                               {"/user-count", count_users},
                               {"/search/user", search_users, {"query"}},
                               {"/bonus", bonus, {"user"}}};
  for (const std::string donor : {"/user/{}", "/uid/{}"}) {
    routes.insert(routes.end(), {{donor, user, {"team"}},
                                 {donor + "/teams", user_teams},
                                 {donor + "/projects", user_projects},
                                 {donor + "/stats", user_stats, {"team"}}});
  }
  return routes;
}

}  // namespace foldpost::web
