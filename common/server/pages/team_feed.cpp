#include <fmt/chrono.h>

#include "common/protocol/join_link.hpp"
#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

constexpr stats::Day kDaysInFeed = 14;
constexpr std::int64_t kTeamsWatchedEachWay = 50;
constexpr std::int64_t kMostEntriesOfKind = 50;

struct FeedEntry {
  /// The same on every server, and whenever it is read.
  std::string id;
  Time at;
  std::string title;
  std::string link;
};

/// A team, and its points at the end of each day.
struct TeamRecord {
  std::int64_t number = 0;
  std::string name;
  std::int64_t points = 0;
  stats::Series days;

  [[nodiscard]] std::int64_t points_after(stats::Day day) const {
    return points - stats::sum_of(days, {.first = day + 1}).points;
  }
};

std::string atom_time(Time time) {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(time));
}

/// The highest of 1,000, 2,000, 5,000, 10,000... that `points` reaches, or 0.
std::int64_t milestone_below(std::int64_t points) {
  if (points < 1000) return 0;
  std::int64_t power = 1000;
  while (points / 10 >= power) power *= 10;
  const std::int64_t digit = points / power;
  return power * (digit >= 5 ? 5 : std::min<std::int64_t>(digit, 2));
}

std::vector<FeedEntry> milestones_of(const TeamRecord& team) {
  std::vector<FeedEntry> entries;
  for (const stats::Day day : std::views::keys(team.days)) {
    const std::int64_t reached = milestone_below(team.points_after(day));
    if (reached <= team.points_after(day - 1)) continue;
    entries.push_back({.id = fmt::format("points:{}", reached),
                       .at = stats::date_of(day),
                       .title = fmt::format("{} reached {}", team.name, count_of(reached, "point")),
                       .link = team_link(team.number)});
  }
  return entries;
}

/// By whole days, so that two teams which are level do not fill the feed.
void add_overtakes(std::vector<FeedEntry>& entries, const TeamRecord& team, const TeamRecord& other,
                   stats::Day today) {
  for (stats::Day day = today - kDaysInFeed; day < today; ++day) {
    const bool leads = team.points_after(day) > other.points_after(day);
    const auto [winner, loser] = leads ? std::tie(team, other) : std::tie(other, team);
    if (winner.points_after(day) == loser.points_after(day) || loser.points_after(day - 1) == 0 ||
        winner.points_after(day - 1) > loser.points_after(day - 1))
      continue;
    entries.push_back(
        {.id = fmt::format("overtake:{}:{}", other.number, day),
         .at = stats::date_of(day + 1),
         .title = fmt::format("{} overtook {}", winner.name, loser.name),
         .link = link_to("/compare", {{"teams", fmt::format("{},{}", team.number, other.number)},
                                      {"show", "total"}})});
  }
}

std::vector<FeedEntry> newcomers_of(const stats::Roster& roster, const std::string& team,
                                    Time since) {
  auto newest = roster.select([&](const stats::Member& member) {
    return member.first_at >= since ? std::optional(to_seconds(since - member.first_at))
                                    : std::nullopt;
  });
  std::vector<FeedEntry> entries;
  for (const stats::Member& member : newest.take(0, kMostEntriesOfKind)) {
    entries.push_back({.id = fmt::format("member:{}", stats::id_of(member.name)),
                       .at = member.first_at,
                       .title = fmt::format("{} returned a first unit for {}", member.name, team),
                       .link = donor_link(member.name)});
  }
  return entries;
}

void keep_latest(std::vector<FeedEntry>& entries, std::int64_t count) {
  std::ranges::sort(entries, std::greater(),
                    [](const FeedEntry& entry) { return std::tie(entry.at, entry.id); });
  entries.resize(std::min(count, std::ssize(entries)));
}

}  // namespace

Page team_feed(const Site& site, const Asked& asked) {
  stats::Day today = 0;
  stats::Days span;
  TeamRecord team{.number = asked.team()};
  std::vector<TeamRecord> others;
  std::vector<std::int64_t> numbers{team.number};
  auto entries = site.keeper.look([&](const stats::Standings& standings) {
    today = standings.today();
    span.first = today - kDaysInFeed;
    // Up to the end of yesterday, so that a result which comes in meanwhile cannot shift a day.
    const auto& ranking = standings.teams().before(stats::Period::all);
    team.name = standings.card(team.number).name;
    team.points = ranking.line_of(team.number).score.points;
    const std::int64_t first =
        std::max<std::int64_t>(0, ranking.place_of(team.number) - kTeamsWatchedEachWay);
    for (const stats::TeamLine& line : ranking.lines(first, (2 * kTeamsWatchedEachWay) + 1)) {
      if (line.key == team.number) continue;
      others.emplace_back(line.key, standings.card(line.key).name, line.score.points);
      numbers.push_back(line.key);
    }
    return newcomers_of(standings.roster(team.number), team.name, stats::date_of(span.first));
  });
  auto days = site.database.read_blocking(
      [&](Transaction& tx) { return stats::team_days(tx, numbers, span); });
  const auto add_days = [&](TeamRecord& record) {
    record.days = std::move(days[record.number]);
    record.points += stats::sum_of(record.days, {.first = today}).points;
  };
  add_days(team);
  std::vector<FeedEntry> overtakes;
  for (TeamRecord& other : others) {
    add_days(other);
    add_overtakes(overtakes, team, other, today);
  }
  keep_latest(overtakes, kMostEntriesOfKind);
  entries.append_range(overtakes);
  entries.append_range(milestones_of(team));
  keep_latest(entries, std::ssize(entries));

  Page page{.form = "feed.xml", .title = team.name};
  boost::json::array listed;
  for (const FeedEntry& entry : entries)
    listed.push_back({{"id", entry.id},
                      {"at", atom_time(entry.at)},
                      {"title", entry.title},
                      {"link", entry.link}});
  page.values["entries"] = std::move(listed);
  page.values["id"] = fmt::format("urn:foldpost:{:.16}:team:{}",
                                  fingerprint(site.directory.network_key()).hex(), team.number);
  page.values["link"] = team_link(team.number);
  page.values["updated"] =
      atom_time(entries.empty() ? stats::date_of(span.first) : entries.front().at);
  return page;
}

}  // namespace foldpost::web
