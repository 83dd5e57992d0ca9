#include "common/server/stats/sum_tables.hpp"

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

/// `sql` gives a key, points and units. Rows in the ranking's order go in several times faster.
template <class Key, class... Parameters>
Ranking<Key> read_ranking(Transaction& tx, Sql sql, const Parameters&... parameters) {
  Ranking<Key> ranking;
  tx.for_each<Key, Number, Number>(
      [&](const Key& key, Number points, Number units) {
        ranking.add(key, {.points = points, .units = units});
      },
      sql, parameters...);
  return ranking;
}

/// All time, up to the end of day `last`. Summing the days would take far more rows.
Ranking<std::string> rank_donors_until(Transaction& tx, Day last) {
  return read_ranking<std::string>(tx, R"sql(
      SELECT name, sum(score), sum(units) FROM (
        SELECT name, score, units FROM name_totals
        UNION ALL SELECT name, -score, -units FROM name_days WHERE day > $1) AS parts
      GROUP BY name ORDER BY 2 DESC, name)sql",
                                   last);
}

/// After a subtraction: an empty row goes, and a first or last time has to be looked up again.
void mend_sums(Transaction& tx, const Movement& gone) {
  tx.execute(R"sql(
      WITH totals AS (DELETE FROM name_totals WHERE (name, team, units) = ($1, $2, 0)),
        days AS (DELETE FROM name_days WHERE (name, team, day, units) = ($1, $2, $3, 0)),
        hosts AS (DELETE FROM name_hosts WHERE (name, team, host, donor, units) = ($1, $2, $4, $5, 0)),
        projects AS (
          DELETE FROM name_projects WHERE (name, project, project_name, units) = ($1, $6, $7, 0)),
        teams AS (DELETE FROM team_days WHERE (team, day, units) = ($2, $3, 0))
      DELETE FROM project_days WHERE (project, project_name, day, units) = ($6, $7, $3, 0))sql",
             gone.name, gone.team, gone.day, gone.host, gone.donor, gone.project,
             gone.project_name);
  tx.execute(R"sql(
      WITH credited AS NOT MATERIALIZED (
        SELECT * FROM all_credits WHERE (name, team) = ($1, $2)
      ), totals AS (
        UPDATE name_totals SET
          first_at = coalesce((SELECT at FROM credited WHERE at >= first_at ORDER BY at LIMIT 1), 0),
          last_at = coalesce((SELECT at FROM credited WHERE at <= last_at ORDER BY at DESC LIMIT 1), 0)
        WHERE (name, team) = ($1, $2) AND $3 IN (first_at, last_at))
      UPDATE name_hosts SET last_at = coalesce((
        SELECT at FROM credited WHERE (host, donor) = ($4, $5) AND at <= last_at
        ORDER BY at DESC LIMIT 1), 0)
      WHERE (name, team, host, donor, last_at) = ($1, $2, $4, $5, $3))sql",
             gone.name, gone.team, gone.at, gone.host, gone.donor);
}

}  // namespace

void move_sums(Transaction& tx, const std::vector<Movement>& movements) {
  tx.execute(R"sql(
      WITH moved AS (
        SELECT name, team, decode(host, 'hex') AS host, decode(donor, 'hex') AS donor,
          decode(project, 'hex') AS project, project_name, at, day, score, units
        FROM json_to_recordset($1) AS movement (
          name text, team bigint, host text, donor text, project text, project_name text,
          at bigint, day bigint, score bigint, units bigint)
      ), totals AS (
        INSERT INTO name_totals AS total
        SELECT name, team, sum(score), sum(units), min(at), max(at) FROM moved GROUP BY 1, 2
        ON CONFLICT (name, team) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units,
          first_at = least(total.first_at, excluded.first_at),
          last_at = greatest(total.last_at, excluded.last_at)
      ), days AS (
        INSERT INTO name_days AS total
        SELECT name, team, day, sum(score), sum(units) FROM moved GROUP BY 1, 2, 3
        ON CONFLICT (name, day, team) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      ), hosts AS (
        INSERT INTO name_hosts AS total
        SELECT name, team, host, donor, sum(score), sum(units), max(at) FROM moved
        GROUP BY 1, 2, 3, 4
        ON CONFLICT (name, team, host, donor) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units,
          last_at = greatest(total.last_at, excluded.last_at)
      ), projects AS (
        INSERT INTO name_projects AS total
        SELECT name, project, project_name, sum(score), sum(units) FROM moved GROUP BY 1, 2, 3
        ON CONFLICT (name, project, project_name) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      ), teams AS (
        INSERT INTO team_days AS total
        SELECT team, day, sum(score), sum(units) FROM moved GROUP BY 1, 2
        ON CONFLICT (team, day) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      )
      INSERT INTO project_days AS total
      SELECT project, project_name, day, sum(score), sum(units) FROM moved GROUP BY 1, 2, 3
      ON CONFLICT (project, project_name, day) DO UPDATE SET
        score = total.score + excluded.score, units = total.units + excluded.units)sql",
             movements);
  for (const Movement& movement : movements) {
    if (movement.units < 0) mend_sums(tx, movement);
  }
}

std::vector<std::string> find_wrong_sums(Transaction& tx) {
  // A right row comes twice: once from its table, and once summed afresh.
  return tx.column<std::string>(R"sql(
      WITH credited AS NOT MATERIALIZED (
        SELECT *, floor(at / 86400000.0)::bigint AS day FROM all_credits)
      SELECT format('the totals of %s in team %s', name, team) FROM (
        SELECT * FROM name_totals UNION ALL
        SELECT name, team, sum(points), count(*), min(at), max(at) FROM credited GROUP BY 1, 2
      ) AS sums GROUP BY name, team, score, units, first_at, last_at HAVING count(*) <> 2
      UNION SELECT format('the days of %s', name) FROM (
        SELECT * FROM name_days UNION ALL
        SELECT name, team, day, sum(points), count(*) FROM credited GROUP BY 1, 2, 3
      ) AS sums GROUP BY name, team, day, score, units HAVING count(*) <> 2
      UNION SELECT format('the hosts of %s', name) FROM (
        SELECT * FROM name_hosts UNION ALL
        SELECT name, team, host, donor, sum(points), count(*), max(at) FROM credited
        GROUP BY 1, 2, 3, 4
      ) AS sums GROUP BY name, team, host, donor, score, units, last_at HAVING count(*) <> 2
      UNION SELECT format('the projects of %s', name) FROM (
        SELECT * FROM name_projects UNION ALL
        SELECT name, project, project_name, sum(points), count(*) FROM credited GROUP BY 1, 2, 3
      ) AS sums GROUP BY name, project, project_name, score, units HAVING count(*) <> 2
      UNION SELECT format('the days of team %s', team) FROM (
        SELECT * FROM team_days UNION ALL
        SELECT team, day, sum(points), count(*) FROM credited GROUP BY 1, 2
      ) AS sums GROUP BY team, day, score, units HAVING count(*) <> 2
      UNION SELECT format('the days of project %s', project_name) FROM (
        SELECT * FROM project_days UNION ALL
        SELECT project, project_name, day, sum(points), count(*) FROM credited GROUP BY 1, 2, 3
      ) AS sums GROUP BY project, project_name, day, score, units HAVING count(*) <> 2)sql");
}

Ranking<std::string> rank_donors(Transaction& tx, Days days) {
  if (days.first == Days{}.first) return rank_donors_until(tx, days.last);
  return read_ranking<std::string>(
      tx,
      "SELECT name, sum(score), sum(units) FROM name_days WHERE day BETWEEN $1 AND $2"
      " GROUP BY name ORDER BY 2 DESC, name",
      days.first, days.last);
}

Ranking<Number> rank_teams(Transaction& tx, Days days) {
  return read_ranking<Number>(tx,
                              "SELECT team, sum(score), sum(units) FROM team_days"
                              " WHERE day BETWEEN $1 AND $2 GROUP BY team",
                              days.first, days.last);
}

void for_each_stint(Transaction& tx, const std::function<void(Stint)>& visit) {
  tx.for_each<std::string, Number, Number, Number, Time, Time>(
      [&](std::string name, Number team, Number points, Number units, Time first, Time last) {
        visit({.name = std::move(name),
               .team = team,
               .score = {.points = points, .units = units},
               .first_at = first,
               .last_at = last});
      },
      "SELECT * FROM name_totals ORDER BY team, score DESC, name");
}

void for_each_member_day(Transaction& tx, Day first, const TakeMemberDay& take) {
  tx.for_each<Number, std::string, Day, Number>(
      take, "SELECT team, name, day, score FROM name_days WHERE day >= $1", first);
}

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

Series project_days(Transaction& tx, const ProjectId& project, Days days) {
  return read_series<Number>(tx,
                             "SELECT 0, day, score, units FROM project_days"
                             " WHERE project = $1 AND day BETWEEN $2 AND $3",
                             project, days.first, days.last)[0];
}

std::vector<Stint> stints_of(Transaction& tx, const std::string& name) {
  return tx.rows_as<Stint>("SELECT * FROM name_totals WHERE name = $1 ORDER BY score DESC, team",
                           name);
}

std::vector<Stint> stints_after(Transaction& tx, const std::vector<Movement>& movements) {
  // OFFSET keeps the planner to one look-up for each: it cannot know how few there are.
  return tx.rows_as<Stint>(R"sql(
      SELECT moved.*, coalesce(score, 0), coalesce(units, 0), coalesce(first_at, 0), coalesce(last_at, 0)
      FROM (SELECT DISTINCT * FROM json_to_recordset($1) AS each (name text, team bigint)) AS moved
      LEFT JOIN LATERAL (
        SELECT * FROM name_totals WHERE name = moved.name AND team = moved.team OFFSET 0) AS its ON true)sql",
                           movements);
}

std::int64_t id_of(const std::string& name) {
  constexpr std::size_t kDigits = 13;
  return std::stoll(sha256(name).hex().substr(0, kDigits), nullptr, 16);
}

std::optional<std::string> name_with_id(Transaction& tx, Number id) {
  return tx.find<std::string>(R"sql(
      SELECT name FROM name_totals
      WHERE left(encode(sha256(decode(replace(name, '\', '\\'), 'escape')), 'hex'), 13) = $1)sql",
                              fmt::format("{:013x}", id));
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

std::vector<HostTime> hosts_seen_since(Transaction& tx, Time since) {
  return tx.rows_as<HostTime>(
      "SELECT host, max(last_at) FROM name_hosts WHERE last_at > $1 GROUP BY host", since);
}

std::vector<HostTime> hosts_after(Transaction& tx, const std::vector<Movement>& movements) {
  return tx.rows_as<HostTime>(R"sql(
      SELECT key, coalesce((SELECT max(last_at) FROM name_hosts WHERE host = key), 0) FROM (
        SELECT DISTINCT decode(host, 'hex') AS key FROM json_to_recordset($1) AS each (host text)) AS moved)sql",
                              movements);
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
      "SELECT project, project_name, score, units FROM name_projects"
      " WHERE name = $1 AND project_name <> $2 ORDER BY score DESC, project_name, project",
      name, std::string(kPublicDebugName));
}

std::vector<ProjectLine> network_projects(Transaction& tx, Days days) {
  return tx.rows_as<ProjectLine>(
      "SELECT project, project_name, sum(score), sum(units) FROM project_days"
      " WHERE day BETWEEN $1 AND $2 GROUP BY 1, 2",
      days.first, days.last);
}

std::vector<Contributor> contributors_to(Transaction& tx, const ProjectId& project,
                                         std::optional<Number> most) {
  return tx.rows_as<Contributor>(
      "SELECT name, score, units FROM name_projects WHERE project = $1"
      " ORDER BY score DESC, name LIMIT $2",
      project, most);
}

}  // namespace foldpost::stats
