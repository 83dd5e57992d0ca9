#pragma once

#include <set>
#include "common/server/stats/league.hpp"
#include "common/server/stats/name_search.hpp"
#include "common/server/stats/project_catalog.hpp"
#include "common/server/stats/recent_hosts.hpp"
#include "common/server/stats/roster.hpp"
#include "common/server/stats/tallies.hpp"

namespace foldpost::stats {

using DonorLine = Line<std::string>;
using TeamLine = Line<std::int64_t>;

/// What the stats say of a team, or of a number that has none.
struct TeamCard {
  std::string name;
  std::string url;
  std::string description;
  std::string founder_name;
  std::optional<Time> founded_at;
};

/// Every rank, in memory: a copy of the tallies that follows their batches.
class Standings {
 public:
  /// Reads all the totals, and the last two months' days.
  Standings(Transaction& tx, Day today);
  void apply(const Batch& batch);
  /// Far quicker than reading all again.
  void begin_next_day(Transaction& tx);

  [[nodiscard]] Day today() const { return today_; }

  [[nodiscard]] const League<std::string>& donors() const { return donors_; }
  [[nodiscard]] const League<std::int64_t>& teams() const { return teams_; }
  /// By what each has earned for that team.
  [[nodiscard]] const Ranking<std::string>& members(std::int64_t team) const;
  [[nodiscard]] const Roster& roster(std::int64_t team) const;
  [[nodiscard]] const RecentHosts& hosts() const { return hosts_; }
  [[nodiscard]] const ProjectCatalog& projects() const { return projects_; }
  [[nodiscard]] TeamCard card(std::int64_t team) const;
  /// Whether the number has a team or points, or is the default.
  [[nodiscard]] bool has_team(std::int64_t team) const;

  /// For all time, also those whose results have earned nothing.
  [[nodiscard]] std::vector<DonorLine> search_donors(std::string_view part, Period period,
                                                     std::int64_t count) const;
  /// By a part of its name, or by its number. For all time, also those with no points yet.
  [[nodiscard]] std::vector<TeamLine> search_teams(std::string_view part, Period period,
                                                   std::int64_t count) const;

  /// Of every figure that it holds.
  [[nodiscard]] std::size_t fingerprint() const;

 private:
  struct Founded {
    TeamCard card;
    std::string search_key;
    PublicKey founder;
  };

  struct Members {
    Ranking<std::string> ranking;
    Roster roster;
  };

  void read_members(Transaction& tx);
  [[nodiscard]] const Members& members_of(std::int64_t team) const;
  void add_uncredited(const std::map<std::string, std::int64_t>& counts);
  void take(const Team& team);
  void take(const PublicKey& donor, const DonorFlags& flags);

  Day today_;
  League<std::string> donors_;
  League<std::int64_t> teams_;
  std::map<std::int64_t, Members> members_;
  NameSearch names_;
  /// Its units are those that earned nothing.
  Ranking<std::string> uncredited_;
  NameSearch uncredited_names_;
  RecentHosts hosts_;
  ProjectCatalog projects_;
  std::map<std::int64_t, Founded> founded_;
  std::set<PublicKey> hidden_;
};

}  // namespace foldpost::stats
