#pragma once

// Volunteers' teams. docs/developers/formats.md specifies the records; they are permanent.

#include <optional>
#include <string>
#include "common/records/envelope.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kTeams = "/v1/teams";
inline constexpr auto kTeam = "/v1/teams/{}";
inline constexpr auto kTeamSearch = "/v1/team-search";
}  // namespace route

inline constexpr std::size_t kMaxTeamUrlBytes = 300;
inline constexpr std::size_t kMaxTeamDescriptionBytes = 1000;
inline constexpr std::int64_t kMaxTeamsFounded = 20;

/// Asks for a new team, or changes one. Signed by its founder, its leader or staff.
struct TeamChange {
  static constexpr std::string_view kRecord = "team-change";

  /// Without it, a team is founded.
  std::optional<std::int64_t> team;
  /// The version that it changes: 0 for a number that has no team.
  std::int64_t after = 0;
  std::optional<std::string> name;
  /// For these two, empty text removes what there was.
  std::optional<std::string> url;
  std::optional<std::string> description;
  std::optional<PublicKey> leader;
  /// The alias of the name that the founder goes by: see DonorName.
  std::optional<std::string> founder_name;
};

/// A team as one change has left it. Signed by the server that numbers teams.
struct Team {
  static constexpr std::string_view kRecord = "team";

  std::int64_t number = 0;
  std::int64_t version = 0;
  std::string name;
  std::optional<std::string> url;
  std::optional<std::string> description;
  /// Both are donors' keys.
  PublicKey leader;
  PublicKey founder;
  std::optional<std::string> founder_name;
  Time founded_at;
  Time changed_at;
  std::string server;
  /// The TeamChange that made this version.
  Envelope change;
};

/// What anyone may know of a team. The record also has its founder's alias.
struct TeamSummary {
  std::int64_t number = 0;
  std::int64_t version = 0;
  std::string name;
  std::optional<std::string> url;
  std::optional<std::string> description;
  PublicKey leader;
};

struct TeamReply {
  /// Empty if the number has no team.
  std::optional<TeamSummary> team;
};

struct TeamQuery {
  /// A part of a name, or a number.
  std::string text;
};

struct TeamList {
  /// The best few.
  std::vector<TeamSummary> teams;
};

/// Throws BadInput.
void check_change(const TeamChange& change);

/// The next version of `before`, or the first of team `number`. The caller has checked the right
/// to.
Team changed_team(const std::optional<Team>& before, std::int64_t number,
                  const Signed<TeamChange>& change, const std::string& server, Time now);

/// Which of two records of one number stands. If a restored server has given a number out twice,
/// the older team keeps it.
bool outranks(const Envelope& team, const Envelope& other);

/// What the stats call a number that has no team.
std::string unfounded_name(std::int64_t number);

/// The number that `name` is the unfounded name of. It is in lower case.
std::optional<std::int64_t> unfounded_number(std::string_view name);

TeamSummary summary_of(const Team& team);
/// A few lines, for a terminal.
std::string describe(const TeamSummary& team);

}  // namespace foldpost
