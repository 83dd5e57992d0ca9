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

/// Days with no units are left out.
using Series = std::map<Day, Score>;

Score sum_of(const Series& series, Days days);

Series network_days(Transaction& tx, Days days);
Series donor_days(Transaction& tx, const std::string& name, Days days);
std::map<std::int64_t, Series> team_days(Transaction& tx, const std::vector<std::int64_t>& teams,
                                         Days days);
Series project_days(Transaction& tx, const ProjectId& project, Days days);
using TakeMemberDay =
    std::function<void(std::int64_t team, const std::string& name, Day day, std::int64_t points)>;
void for_each_member_day(Transaction& tx, Day first, const TakeMemberDay& take);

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
/// By team, and then by rank in it.
void for_each_stint(Transaction& tx, const std::function<void(Stint)>& visit);
/// As those movements have left them. One that is gone has no units.
std::vector<Stint> stints_after(Transaction& tx, const std::vector<Movement>& movements);

/// For Folding@home's tools: the same on every server, and small enough for JavaScript's numbers.
std::int64_t id_of(const std::string& name);
std::optional<std::string> name_with_id(Transaction& tx, std::int64_t id);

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

/// A host's latest credited unit.
struct HostTime {
  PublicKey host;
  Time last_at;
};

std::vector<HostTime> hosts_seen_since(Transaction& tx, Time since);
/// As those movements have left them. One that has no unit left has the time 0.
std::vector<HostTime> hosts_after(Transaction& tx, const std::vector<Movement>& movements);

/// Hosts with a credited unit in the last day, 7 days and 50 days.
struct ActiveHosts {
  std::int64_t day = 0;
  std::int64_t week = 0;
  std::int64_t fifty_days = 0;
};

/// By team, and under no team for the name as a whole.
std::map<std::optional<std::int64_t>, ActiveHosts> active_hosts(Transaction& tx,
                                                                const std::string& name, Time now);

struct ProjectLine {
  ProjectId id;
  std::string name;
  Score score;
};

/// Most points first.
std::vector<ProjectLine> projects_of(Transaction& tx, const std::string& name);
std::vector<ProjectLine> network_projects(Transaction& tx, Days days);

struct Contributor {
  std::string name;
  Score score;
};

/// Most points first.
std::vector<Contributor> contributors_to(Transaction& tx, const ProjectId& project,
                                         std::optional<std::int64_t> most);

}  // namespace foldpost::stats
