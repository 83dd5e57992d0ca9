#include "common/server/pages/team_members.hpp"

#include "common/server/stats/rivalry.hpp"

namespace foldpost::web {
namespace {

using stats::Member;

constexpr Duration kNewFor = 14 * 24h;
constexpr Duration kQuietAfter = 7 * 24h;
constexpr Duration kForgottenAfter = 60 * 24h;

/// In the order of the columns.
enum class MemberSort : std::uint8_t { rank, name, points, share, today, pace, trend, units, last };
BOOST_DESCRIBE_ENUM(MemberSort, rank, name, points, share, today, pace, trend, units, last)
enum class SortOrder : std::uint8_t { ascending, descending };
BOOST_DESCRIBE_ENUM(SortOrder, ascending, descending)

SortOrder usual_order(MemberSort sort) {
  return sort <= MemberSort::name ? SortOrder::ascending : SortOrder::descending;
}

double as_key(Time time) {
  return static_cast<double>(time.time_since_epoch().count());
}

/// A member's figures at one time.
class Activity {
 public:
  explicit Activity(Time now)
      : today_(stats::day_of(now)), pace_of_point_(stats::pace_of(1, now)) {}

  [[nodiscard]] std::int64_t today(const Member& member) const {
    return member.points_in({.first = today_, .last = today_});
  }
  [[nodiscard]] double pace(const Member& member) const {
    return pace_of_point_ * static_cast<double>(member.points_in(stats::pace_days(today_)));
  }
  [[nodiscard]] bool is_new(const Member& member) const {
    return stats::day_of(member.first_at) >= stats::pace_days(today_).first;
  }
  /// The change of pace from the seven days before, in percent. Empty if those had no points.
  [[nodiscard]] std::optional<double> trend(const Member& member) const {
    const double before =
        static_cast<double>(member.points_in(stats::earlier_pace_days(today_))) / 7;
    return before == 0 ? std::nullopt : std::optional(100 * (pace(member) - before) / before);
  }

 private:
  stats::Day today_;
  double pace_of_point_;
};

Cell trend_cell(const Activity& activity, const Member& member) {
  const auto trend = activity.trend(member);
  if (!trend && activity.pace(member) == 0) return {};
  if (!trend)
    return {.text = activity.is_new(member) ? "started" : "resumed", .tone = "quiet", .datum = ""};
  const std::int64_t change = std::llround(*trend);
  Cell cell = rank_change(change);
  if (change != 0) cell.text += '%';
  cell.datum = fmt::format("{}%", change);
  return cell;
}

double figure_to_sort(const Member& member, MemberSort sort, const stats::Roster& roster,
                      const Activity& activity) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  switch (sort) {
    case MemberSort::rank:
      return -static_cast<double>(member.score.points);
    case MemberSort::name:
      return static_cast<double>(&member - roster.members().data());
    case MemberSort::today:
      return static_cast<double>(activity.today(member));
    case MemberSort::pace:
      return activity.pace(member);
    case MemberSort::trend:
      return activity.trend(member).value_or(activity.pace(member) > 0 ? kEndless : -kEndless);
    case MemberSort::units:
      return static_cast<double>(member.score.units);
    case MemberSort::last:
      return as_key(member.last_at);
    default:
      return static_cast<double>(member.score.points);
  }
}

std::vector<Column> sortable_columns(const Asked& asked, MemberSort sorted_by, SortOrder order) {
  std::vector<Column> columns{
      {"Rank", kNarrowFigure}, "Member",           {"Points", kFigure},
      {"Share", kFigure},      {"Today", kFigure}, {"Points a day", kFigure},
      {"Trend", kFigure},      {"Units", kFigure}, {"Last unit", kFigure}};
  const SortOrder reversed =
      order == SortOrder::ascending ? SortOrder::descending : SortOrder::ascending;
  for (auto [place, column] : std::views::enumerate(columns)) {
    const auto sort = static_cast<MemberSort>(place);
    if (sort == sorted_by) column.order = name_of(order);
    column.sort_link =
        asked.link_with({{"sort", std::string(name_of(sort))},
                         {"order", std::string(sort == sorted_by ? name_of(reversed) : "")},
                         {"page", ""}}) +
        "#members";
  }
  return columns;
}

/// By points.
std::map<std::int64_t, std::int64_t> ranks_among(const std::vector<Member>& members) {
  std::map<std::int64_t, std::int64_t> ranks;
  for (const Member& member : members) ++ranks[member.score.points];
  for (std::int64_t ahead = 0;
       std::int64_t& count : ranks | std::views::values | std::views::reverse)
    ahead += std::exchange(count, ahead + 1);
  return ranks;
}

Table members_table(const stats::Standings& standings, const stats::TeamLine& team,
                    const Asked& asked, Time now) {
  const auto sort = parse_enum<MemberSort>(asked.text("sort").value_or("points"));
  const auto order =
      asked.text("order").transform(parse_enum<SortOrder>).value_or(usual_order(sort));
  const stats::Roster& roster = standings.roster(team.key);
  const Paging paging = paging_of(asked, "members", std::ssize(roster.members()));
  const Activity activity(now);
  auto sorted = roster.select([&](const Member& member) {
    return (order == SortOrder::ascending ? 1 : -1) *
           figure_to_sort(member, sort, roster, activity);
  });
  auto members = sorted.take(paging.first, paging.count);
  // A whole team is ranked later, when the standings are no longer held.
  std::map<std::int64_t, std::int64_t> ranks;
  if (paging.count < sorted.size()) {
    for (const Member& member : members)
      ranks[member.score.points] = standings.members(team.key).line_of(member.name).rank;
  }
  const auto all_points = static_cast<double>(std::max<std::int64_t>(1, team.score.points));
  const auto row_of = [activity, all_points, now](std::int64_t rank, const Member& member) {
    return Row{figure(rank),
               words(member.name, donor_link(member.name)),
               figure(member.score.points),
               percent(static_cast<double>(member.score.points) / all_points),
               figure(activity.today(member)),
               figure(std::llround(activity.pace(member))),
               trend_cell(activity, member),
               figure(member.score.units),
               moment(member.last_at, now)};
  };
  auto rows = [members = std::move(members), ranks = std::move(ranks),
               row_of](const TakeRow& take) {
    const auto by_points = ranks.empty() ? ranks_among(members) : ranks;
    for (const Member& member : members) take(row_of(by_points.at(member.score.points), member));
  };
  return {.id = "members",
          .title = "Members",
          .nothing = "Nobody has earned points for it yet.",
          .note =
              "Points a day are over the last 7 days and today, and the trend compares them with "
              "the 7 days before.",
          .paging = paging,
          .columns = sortable_columns(asked, sort, order),
          .rows = std::move(rows)};
}

/// Those whose time `when` is from `newest` to `oldest` ago, the latest first.
struct Turnover {
  const char* heading;
  Time Member::* when;
  Duration newest;
  Duration oldest;
};

Table fill_with(Table table, const Turnover& who, const stats::Roster& roster, const Asked& asked,
                Time now) {
  auto chosen = roster.select([&](const Member& member) {
    const Duration age = now - member.*who.when;
    return age >= who.newest && age <= who.oldest ? std::optional(-as_key(member.*who.when))
                                                  : std::nullopt;
  });
  if (chosen.size() > 0)
    table.note = fmt::format("{} in all. {}", with_commas(chosen.size()), table.note);
  table.paging = paging_of(asked, table.id, chosen.size(), table.id + "_page");
  table.columns = {"Member", {who.heading, kFigure}, {"Points", kFigure}};
  table.rows = rows_for(chosen.take(table.paging.first, table.paging.count),
                        [who, now](const Member& member) {
                          return Row{words(member.name, donor_link(member.name)),
                                     moment(member.*who.when, now), figure(member.score.points)};
                        });
  return table;
}

}  // namespace

Headline members_headline(const stats::Roster& roster, Time now) {
  const auto active = std::ranges::count_if(
      roster.members(), [&](const Member& member) { return now - member.last_at < kQuietAfter; });
  return {.label = "Members",
          .value = with_commas(std::ssize(roster.members())),
          .note = fmt::format("{} active in 7 days", with_commas(active))};
}

std::vector<Table> member_tables(const stats::Standings& standings, const stats::TeamLine& team,
                                 const Asked& asked, Time now) {
  const stats::Roster& roster = standings.roster(team.key);
  return {members_table(standings, team, asked, now),
          fill_with({.id = "joined",
                     .title = "Newest members",
                     .nothing = "Nobody lately.",
                     .note = "Their first unit for this team came in the last 14 days."},
                    {.heading = "First unit",
                     .when = &Member::first_at,
                     .newest = Duration::min(),
                     .oldest = kNewFor},
                    roster, asked, now),
          fill_with({.id = "quiet",
                     .title = "Gone quiet",
                     .nothing = "Nobody has stopped lately.",
                     .note = "Their last unit for this team was 7 to 60 days ago."},
                    {.heading = "Last unit",
                     .when = &Member::last_at,
                     .newest = kQuietAfter,
                     .oldest = kForgottenAfter},
                    roster, asked, now)};
}

}  // namespace foldpost::web
