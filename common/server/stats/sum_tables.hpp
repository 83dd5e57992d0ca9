#pragma once

// The six tables that sum the credited earnings: by name, host, team, project and day.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"
#include "common/server/stats/periods.hpp"
#include "common/server/stats/ranking.hpp"

namespace foldpost::stats {

/// An earning that enters the sums or, with negative figures, leaves them.
struct Movement {
  std::string name;
  std::int64_t team = 0;
  PublicKey host;
  PublicKey donor;
  ProjectId project;
  std::string project_name;
  Time at;
  Day day = 0;
  std::int64_t score = 0;
  std::int64_t units = 0;
};

void move_sums(Transaction& tx, const std::vector<Movement>& movements);
/// Names those that are not the sum of their earnings.
std::vector<std::string> find_wrong_sums(Transaction& tx);

Ranking<std::string> rank_donors(Transaction& tx, Days days);
Ranking<std::int64_t> rank_teams(Transaction& tx, Days days);
/// By team, for all time.
std::map<std::int64_t, Ranking<std::string>> rank_members(Transaction& tx);

/// Days with no units are left out.
using Series = std::map<Day, Score>;

Score sum_of(const Series& series, Days days);

Series network_days(Transaction& tx, Days days);
Series donor_days(Transaction& tx, const std::string& name, Days days);
std::map<std::int64_t, Series> team_days(Transaction& tx, const std::vector<std::int64_t>& teams,
                                         Days days);
/// What each has earned for that team.
std::map<std::string, Series> member_days(Transaction& tx, std::int64_t team,
                                          const std::vector<std::string>& names, Days days);

/// What one name has earned for one team.
struct Stint {
  std::string name;
  std::int64_t team = 0;
  Score score;
  Time first_at;
  Time last_at;
};

/// Most points first.
std::vector<Stint> stints_of(Transaction& tx, const std::string& name);
/// Both give the latest first.
std::vector<Stint> first_seen_since(Transaction& tx, std::int64_t team, Time since,
                                    std::int64_t count);
std::vector<Stint> last_seen_between(Transaction& tx, std::int64_t team, Time from, Time until,
                                     std::int64_t count);
bool has_points(Transaction& tx, std::int64_t team);
/// The lowest number that has neither a team nor anybody's points.
std::int64_t lowest_free_team(Transaction& tx);

struct HostLine {
  PublicKey host;
  PublicKey donor;
  Score score;
  Time last_at;
};

/// The latest first.
std::vector<HostLine> hosts_of(Transaction& tx, const std::string& name, std::int64_t count);

/// Hosts with a credited unit in the last day, 7 days and 50 days.
struct ActiveHosts {
  std::int64_t day = 0;
  std::int64_t week = 0;
  std::int64_t fifty_days = 0;
};

ActiveHosts active_hosts(Transaction& tx, Time now);
/// By team, and under no team for the name as a whole.
std::map<std::optional<std::int64_t>, ActiveHosts> active_hosts(Transaction& tx,
                                                                const std::string& name, Time now);

struct ProjectLine {
  std::string name;
  Score score;
};

struct NetworkProject {
  std::string name;
  Score score;
  ProjectId id;
  std::int64_t recent_points = 0;
};

/// Most points first.
std::vector<ProjectLine> projects_of(Transaction& tx, const std::string& name);
/// Most points in the `recent` days first.
std::vector<NetworkProject> network_projects(Transaction& tx, Days recent);

}  // namespace foldpost::stats
