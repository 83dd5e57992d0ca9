#include "common/server/stats/standings.hpp"

#include <boost/container_hash/hash.hpp>

#include "common/server/journal/fold_case.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
namespace {

template <class Key>
void hash_into(std::size_t& hash, const Ranking<Key>& ranking) {
  for (const auto& [key, score, rank] : ranking.all())
    boost::hash_combine(hash, std::tie(key, score.points, score.units));
}

}  // namespace

Standings::Standings(Transaction& tx, Day today) : today_(today), donors_(today), teams_(today) {
  for (auto& window : donors_.windows()) window.ranking = rank_donors(tx, window.days);
  for (auto& window : teams_.windows()) window.ranking = rank_teams(tx, window.days);
  for (const DonorLine& donor : donors_.in(Period::all).all()) names_.add(donor.key);
  members_ = rank_members(tx);
  registers::for_each_team(tx, [this](const Team& team) { take(team); });
  for (const auto& [donor, flags] : registers::all_flags(tx)) take(donor, flags);
}

void Standings::apply(const Batch& batch) {
  for (const Movement& moved : batch.movements) {
    const Score change{.points = moved.score, .units = moved.units};
    if (donors_.add(moved.name, moved.day, change)) names_.add(moved.name);
    teams_.add(moved.team, moved.day, change);
    members_[moved.team].add(moved.name, change);
  }
  for (const Team& team : batch.teams) take(team);
  for (const auto& [donor, flags] : batch.flags) take(donor, flags);
}

void Standings::begin_next_day(Transaction& tx) {
  // What can throw comes first.
  auto donors = donors_.new_windows(today_ + 1, std::bind_front(rank_donors, std::ref(tx)));
  auto teams = teams_.new_windows(today_ + 1, std::bind_front(rank_teams, std::ref(tx)));
  donors_.move_on(std::move(donors));
  teams_.move_on(std::move(teams));
  ++today_;
}

void Standings::take(const Team& team) {
  founded_[team.number] = {.card = {.name = team.name,
                                    .url = team.url.value_or(""),
                                    .description = team.description.value_or(""),
                                    .founder_name = team.founder_name.value_or(""),
                                    .founded_at = team.founded_at},
                           .folded_name = fold_case(team.name),
                           .founder = team.founder};
}

void Standings::take(const PublicKey& donor, const DonorFlags& flags) {
  hidden_.erase(donor);
  if (flags.hidden()) hidden_.insert(donor);
}

const Ranking<std::string>& Standings::members(std::int64_t team) const {
  static const Ranking<std::string> nobody;
  const auto found = members_.find(team);
  return found == members_.end() ? nobody : found->second;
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
  return names_.find(part, donors_.in(period), count);
}

std::vector<TeamLine> Standings::search_teams(std::string_view part, Period period,
                                              std::int64_t count) const {
  const std::string wanted = fold_case(part);
  std::vector<TeamLine> found;
  const auto add = [&](std::int64_t team) {
    const TeamLine line = teams_.in(period).line_of(team);
    if (line.score.units > 0 || (period == Period::all && has_team(team))) found.push_back(line);
  };
  for (const auto& [number, team] : founded_) {
    if (team.folded_name.contains(wanted)) add(number);
  }
  if (fold_case(unfounded_name(0)).contains(wanted)) add(0);
  keep_best(found, count);
  // Last, so that better teams with those digits in their names cannot crowd it out.
  for (const std::string& name : {wanted, "team " + wanted}) {
    if (const auto number = unfounded_number(name)) add(*number);
  }
  keep_best(found, count + 1);
  return found;
}

std::size_t Standings::fingerprint() const {
  std::size_t hash = 0;
  for (const auto& window : donors_.windows()) hash_into(hash, window.ranking);
  for (const auto& window : teams_.windows()) hash_into(hash, window.ranking);
  for (const auto& team : std::views::values(members_)) hash_into(hash, team);
  return hash;
}

}  // namespace foldpost::stats
