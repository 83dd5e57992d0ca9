#include "common/server/stats/standings.hpp"

#include <boost/container_hash/hash.hpp>

#include "common/server/journal/registers.hpp"
#include "common/server/stats/rivalry.hpp"
#include "common/server/stats/search_key.hpp"

namespace foldpost::stats {
namespace {

template <class Key>
void hash_into(std::size_t& hash, const Ranking<Key>& ranking) {
  for (const auto& [key, score, rank] : ranking.all())
    boost::hash_combine(hash, std::tie(key, score.points, score.units));
}

}  // namespace

Standings::Standings(Transaction& tx, Day today)
    : today_(today), donors_(today), teams_(today), hosts_(tx, today), projects_(tx) {
  for (auto& window : donors_.windows()) window.ranking = rank_donors(tx, window.days);
  for (auto& window : teams_.windows()) window.ranking = rank_teams(tx, window.days);
  for (const DonorLine& donor : donors_.in(Period::all).all()) names_.add(donor.key);
  add_uncredited(count_uncredited(tx));
  read_members(tx);
  registers::for_each_team(tx, [this](const Team& team) { take(team); });
  for (const auto& [donor, flags] : registers::all_flags(tx)) take(donor, flags);
}

void Standings::read_members(Transaction& tx) {
  std::map<std::int64_t, std::vector<Member>> listed;
  for_each_stint(tx, [&](Stint stint) {
    members_[stint.team].ranking.add(stint.name, stint.score);
    listed[stint.team].emplace_back(std::move(stint.name), stint.score, stint.first_at,
                                    stint.last_at);
  });
  for (auto& [team, members] : listed) members_[team].roster = Roster(std::move(members));
  const Day first = earlier_pace_days(today_).first;
  for_each_member_day(
      tx, first, [&](std::int64_t team, const std::string& name, Day day, std::int64_t points) {
        members_[team].roster.add_points(name, day, points, first);
      });
}

void Standings::add_uncredited(const std::map<std::string, std::int64_t>& counts) {
  for (const auto& [name, count] : counts) {
    if (uncredited_.add(name, {.units = count})) uncredited_names_.add(name);
  }
}

void Standings::apply(const Batch& batch) {
  std::map<std::int64_t, std::vector<Stint>> by_team;
  for (const Stint& stint : batch.stints) by_team[stint.team].push_back(stint);
  for (const auto& [team, stints] : by_team) members_[team].roster.set(stints);
  for (const Movement& moved : batch.earnings.movements) {
    const Score change{.points = moved.score, .units = moved.units};
    if (donors_.add(moved.name, moved.day, change)) names_.add(moved.name);
    teams_.add(moved.team, moved.day, change);
    Members& members = members_[moved.team];
    members.ranking.add(moved.name, change);
    members.roster.add_points(moved.name, moved.day, moved.score, earlier_pace_days(today_).first);
    projects_.add({.id = moved.project, .name = moved.project_name, .score = change});
  }
  add_uncredited(batch.earnings.uncredited);
  for (const HostTime& host : batch.hosts) hosts_.set(host);
  for (const ProjectNote& note : batch.notes) projects_.take(note);
  for (const Team& team : batch.teams) take(team);
  for (const auto& [donor, flags] : batch.flags) take(donor, flags);
}

void Standings::begin_next_day(Transaction& tx) {
  // What can throw comes first.
  auto donors = donors_.new_windows(today_ + 1, std::bind_front(rank_donors, std::ref(tx)));
  auto teams = teams_.new_windows(today_ + 1, std::bind_front(rank_teams, std::ref(tx)));
  donors_.move_on(std::move(donors));
  teams_.move_on(std::move(teams));
  hosts_.forget_old(++today_);
}

void Standings::take(const Team& team) {
  founded_[team.number] = {.card = {.name = team.name,
                                    .url = team.url.value_or(""),
                                    .description = team.description.value_or(""),
                                    .founder_name = team.founder_name.value_or(""),
                                    .founded_at = team.founded_at},
                           .search_key = search_key(team.name),
                           .founder = team.founder};
}

void Standings::take(const PublicKey& donor, const DonorFlags& flags) {
  hidden_.erase(donor);
  if (flags.hidden()) hidden_.insert(donor);
}

const Standings::Members& Standings::members_of(std::int64_t team) const {
  static const Members nobody;
  const auto found = members_.find(team);
  return found == members_.end() ? nobody : found->second;
}

const Ranking<std::string>& Standings::members(std::int64_t team) const {
  return members_of(team).ranking;
}

const Roster& Standings::roster(std::int64_t team) const {
  return members_of(team).roster;
}

TeamCard Standings::card(std::int64_t team) const {
  const auto found = founded_.find(team);
  if (found == founded_.end()) return {.name = unfounded_name(team)};
  TeamCard shown = found->second.card;
  if (hidden_.contains(found->second.founder)) shown.founder_name = kHiddenName;
  return shown;
}

bool Standings::has_team(std::int64_t team) const {
  return team == 0 || founded_.contains(team) || members(team).size() > 0;
}

std::vector<DonorLine> Standings::search_donors(std::string_view part, Period period,
                                                std::int64_t count) const {
  const auto& ranking = donors_.in(period);
  auto found = names_.find(part, ranking, count);
  if (period == Period::all) {
    for (const DonorLine& line : uncredited_names_.find(part, uncredited_, count))
      found.push_back(ranking.line_of(line.key));
    keep_best(found, count);
  }
  // Last, so that better donors whose names hold this one cannot crowd it out.
  const std::string name(part);
  if (ranking.find(name) || (period == Period::all && uncredited_.find(name)))
    found.push_back(ranking.line_of(name));
  keep_best(found, count + 1);
  return found;
}

std::vector<TeamLine> Standings::search_teams(std::string_view part, Period period,
                                              std::int64_t count) const {
  const std::string wanted = search_key(part);
  std::vector<TeamLine> found;
  const auto add = [&](std::int64_t team) {
    const TeamLine line = teams_.in(period).line_of(team);
    if (line.score.units > 0 || (period == Period::all && has_team(team))) found.push_back(line);
  };
  std::vector<std::int64_t> exact;
  for (const auto& [number, team] : founded_) {
    if (team.search_key == wanted && !wanted.empty()) exact.push_back(number);
    if (wanted.empty() ? team.card.name == part : team.search_key.contains(wanted)) add(number);
  }
  if (!wanted.empty() && search_key(unfounded_name(0)).contains(wanted)) add(0);
  keep_best(found, count);
  // Last, so that better teams whose names hold the same text cannot crowd them out.
  const std::string digits = wanted.substr(wanted.starts_with("team") ? 4 : 0);
  if (const auto number = unfounded_number("team " + digits)) exact.push_back(*number);
  std::ranges::for_each(exact, add);
  keep_best(found, std::ssize(found));
  return found;
}

std::size_t Standings::fingerprint() const {
  std::size_t hash = 0;
  for (const auto& window : donors_.windows()) hash_into(hash, window.ranking);
  for (const auto& window : teams_.windows()) hash_into(hash, window.ranking);
  for (const Members& team : std::views::values(members_)) {
    hash_into(hash, team.ranking);
    for (const Member& member : team.roster.members()) {
      boost::hash_range(hash, member.name.begin(), member.name.end());
      for (const std::int64_t figure :
           {member.score.points, member.last_at.time_since_epoch().count(),
            member.points_in(pace_days(today_)), member.points_in(earlier_pace_days(today_))})
        boost::hash_combine(hash, figure);
    }
  }
  hash_into(hash, uncredited_);
  boost::hash_combine(hash, hosts_.count_since(date_of(today_ - 7)));
  for (const ProjectCard* project : projects_.all()) {
    if (project->score.units > 0) boost::hash_combine(hash, project->score.points);
  }
  return hash;
}

}  // namespace foldpost::stats
