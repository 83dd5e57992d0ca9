#include "common/server/stats/breakdowns.hpp"

namespace foldpost::stats {
namespace {

using Number = std::int64_t;

/// `sql` gives a key, a day, points and units.
template <class Key, class... Parameters>
std::map<Key, Series> read_series(Transaction& tx, Sql sql, const Parameters&... parameters) {
  std::map<Key, Series> found;
  tx.for_each<Key, Day, Number, Number>(
      [&](const Key& key, Day day, Number points, Number units) {
        found[key][day] += {.points = points, .units = units};
      },
      sql, parameters...);
  return found;
}

}  // namespace

Score sum_of(const Series& series, Days days) {
  Score sum;
  for (const auto& [day, score] : series) {
    if (days.contain(day)) sum += score;
  }
  return sum;
}

Series network_days(Transaction& tx, Days days) {
  return read_series<Number>(tx,
                             "SELECT 0, day, sum(score), sum(units) FROM project_days"
                             " WHERE day BETWEEN $1 AND $2 GROUP BY day",
                             days.first, days.last)[0];
}

Series donor_days(Transaction& tx, const std::string& name, Days days) {
  return read_series<Number>(tx,
                             "SELECT 0, day, score, units FROM name_days"
                             " WHERE name = $1 AND day BETWEEN $2 AND $3",
                             name, days.first, days.last)[0];
}

std::map<Number, Series> team_days(Transaction& tx, const std::vector<Number>& teams, Days days) {
  return read_series<Number>(
      tx,
      "SELECT team, day, score, units FROM team_days"
      " WHERE team = ANY (ARRAY(SELECT json_array_elements_text($1)::bigint))"
      " AND day BETWEEN $2 AND $3",
      teams, days.first, days.last);
}

std::map<std::string, Series> member_days(Transaction& tx, Number team,
                                          const std::vector<std::string>& names, Days days) {
  // OFFSET keeps the planner to one look-up a name: it cannot know how few names there are.
  return read_series<std::string>(tx, R"sql(
      SELECT name, day, score, units FROM json_array_elements_text($1) AS wanted, LATERAL (
        SELECT * FROM name_days WHERE name = wanted.value AND team = $2 AND day BETWEEN $3 AND $4
        OFFSET 0) AS its)sql",
                                  names, team, days.first, days.last);
}

std::vector<Stint> stints_of(Transaction& tx, const std::string& name) {
  return tx.rows_as<Stint>("SELECT * FROM name_totals WHERE name = $1 ORDER BY score DESC, team",
                           name);
}

std::vector<Stint> first_seen_since(Transaction& tx, Number team, Time since, Number count) {
  return tx.rows_as<Stint>(
      "SELECT * FROM name_totals WHERE team = $1 AND first_at >= $2"
      " ORDER BY first_at DESC, name LIMIT $3",
      team, since, count);
}

std::vector<Stint> last_seen_between(Transaction& tx, Number team, Time from, Time until,
                                     Number count) {
  return tx.rows_as<Stint>(
      "SELECT * FROM name_totals WHERE team = $1 AND last_at BETWEEN $2 AND $3"
      " ORDER BY last_at DESC, name LIMIT $4",
      team, from, until, count);
}

bool has_points(Transaction& tx, Number team) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM team_days WHERE team = $1)", team);
}

Number lowest_free_team(Transaction& tx) {
  return tx.value<Number>(R"sql(
      WITH RECURSIVE with_points (number) AS (
        SELECT 0::bigint
        UNION ALL SELECT (SELECT min(team) FROM team_days WHERE team > number)
        FROM with_points WHERE number IS NOT NULL
      ), taken AS (TABLE with_points UNION SELECT number FROM teams)
      SELECT min(number) FROM (SELECT number + 1 FROM taken EXCEPT TABLE taken) AS free (number))sql");
}

std::vector<HostLine> hosts_of(Transaction& tx, const std::string& name, Number count) {
  return tx.rows_as<HostLine>(
      "SELECT host, donor, sum(score), sum(units), max(last_at) FROM name_hosts"
      " WHERE name = $1 GROUP BY host, donor ORDER BY 5 DESC, host LIMIT $2",
      name, count);
}

ActiveHosts active_hosts(Transaction& tx, Time now) {
  return tx
      .rows_as<ActiveHosts>(R"sql(
      SELECT count(*) FILTER (WHERE at > $1), count(*) FILTER (WHERE at > $2), count(*)
      FROM (SELECT max(last_at) AS at FROM name_hosts WHERE last_at > $3 GROUP BY host) AS hosts)sql",
                            now - 24h, now - (7 * 24h), now - (50 * 24h))
      .at(0);
}

std::map<std::optional<Number>, ActiveHosts> active_hosts(Transaction& tx, const std::string& name,
                                                          Time now) {
  std::map<std::optional<Number>, ActiveHosts> by_team;
  for (const auto& [team, day, week, fifty_days] :
       tx.rows<std::optional<Number>, Number, Number, Number>(
           "SELECT team, count(DISTINCT host) FILTER (WHERE last_at > $2),"
           " count(DISTINCT host) FILTER (WHERE last_at > $3), count(DISTINCT host)"
           " FROM name_hosts WHERE name = $1 AND last_at > $4 GROUP BY ROLLUP (team)",
           name, now - 24h, now - (7 * 24h), now - (50 * 24h))) {
    by_team[team] = {.day = day, .week = week, .fifty_days = fifty_days};
  }
  return by_team;
}

std::vector<ProjectLine> projects_of(Transaction& tx, const std::string& name) {
  return tx.rows_as<ProjectLine>(
      "SELECT project_name, score, units FROM name_projects WHERE name = $1"
      " ORDER BY score DESC, project_name",
      name);
}

std::vector<NetworkProject> network_projects(Transaction& tx, Days recent) {
  return tx.rows_as<NetworkProject>(
      "SELECT project_name, sum(score), sum(units), project,"
      " coalesce(sum(score) FILTER (WHERE day BETWEEN $1 AND $2), 0)"
      " FROM project_days GROUP BY project, project_name ORDER BY 5 DESC, 2 DESC, project",
      recent.first, recent.last);
}

}  // namespace foldpost::stats
