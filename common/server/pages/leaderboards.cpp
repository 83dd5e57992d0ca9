#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

using stats::Period;
using stats::Standings;

constexpr std::int64_t kMostMatches = 100;

struct Tab {
  std::string title;
  std::string link;
  bool is_current = false;
};

struct Donors {
  using Key = std::string;
  static constexpr auto kNoun = "donor";
  static constexpr auto kTitle = "Donors";

  static std::vector<Column> columns() { return {"Donor"}; }
  static const auto& league(const Standings& standings) { return standings.donors(); }
  static auto search(const Standings& standings, const std::string& part, Period period) {
    return standings.search_donors(part, period, kMostMatches);
  }
  static Row cells(const Standings& /*standings*/, const Key& name) {
    return {words(name, donor_link(name))};
  }
};

struct Teams {
  using Key = std::int64_t;
  static constexpr auto kNoun = "team";
  static constexpr auto kTitle = "Teams";

  static std::vector<Column> columns() {
    return {"Team", {"Number", kFigure}, {"Members", kFigure}};
  }
  static const auto& league(const Standings& standings) { return standings.teams(); }
  static auto search(const Standings& standings, const std::string& part, Period period) {
    return standings.search_teams(part, period, kMostMatches);
  }
  static Row cells(const Standings& standings, Key team) {
    return {words(standings.card(team).name, team_link(team)), plain_number(team),
            figure(standings.members(team).size())};
  }
};

std::string change_note(Period period) {
  constexpr std::array kBefore{"yesterday's board", "last week's board", "last month's board",
                               "the end of yesterday"};
  return fmt::format("Change of rank is from {}. Days are in UTC, and a week begins on Monday.",
                     kBefore.at(std::to_underlying(period)));
}

template <class Kind>
Row row_of(const Standings& standings, Period period, const stats::Line<typename Kind::Key>& line) {
  Row row(2);
  if (line.score.units > 0)
    row = {figure(line.rank), rank_change(Kind::league(standings).places_gained(period, line))};
  row.append_range(Kind::cells(standings, line.key));
  row.insert(row.end(), {figure(line.score.points), figure(line.score.units)});
  return row;
}

template <class Kind>
Table board_of(const Site& site, Period period,
               std::vector<stats::Line<typename Kind::Key>> lines) {
  Table table{.id = "board",
              .title = period_title(period),
              .nothing = "Nothing to list for this period.",
              .note = change_note(period),
              .columns = {{"Rank", kNarrowFigure}, {"Change", kNarrowFigure}}};
  table.columns.append_range(Kind::columns());
  table.columns.insert(table.columns.end(), {{"Points", kFigure}, {"Units", kFigure}});
  table.rows = [&site, period, lines = std::move(lines)](const TakeRow& take) {
    in_pieces(lines, [&](auto piece) {
      std::vector<Row> rows;
      site.keeper.look([&](const Standings& standings) {
        for (const auto& line : piece) rows.push_back(row_of<Kind>(standings, period, line));
      });
      std::ranges::for_each(rows, take);
    });
  };
  return table;
}

template <class Kind>
Page leaderboard(const Site& site, const Asked& asked) {
  const auto period = parse_enum<Period>(asked.text("period").value_or("all"));
  const auto part = asked.text("q");
  Page page{.form = "board.html", .title = Kind::kTitle};
  std::vector<Tab> tabs;
  tabs.reserve(stats::kPeriods.size());
  for (const Period each : stats::kPeriods) {
    tabs.emplace_back(period_title(each),
                      asked.link_with({{"period", std::string(name_of(each))}, {"page", ""}}),
                      each == period);
  }
  page.set("tabs", tabs);
  page.values["q"] = part.value_or("");
  if (part) page.subject = fmt::format("{} matching {}", Kind::kTitle, *part);

  Paging paging;
  auto lines = site.keeper.look([&](const Standings& standings) {
    const auto& ranking = Kind::league(standings).in(period);
    paging = paging_of(asked, "board", part ? 0 : ranking.size());
    page.values["summary"] = count_of(ranking.size(), Kind::kNoun) + " with points";
    return part ? Kind::search(standings, *part, period)
                : ranking.lines(paging.first, paging.count);
  });
  if (part) {
    page.values["summary"] = std::ssize(lines) < kMostMatches
                                 ? count_of(std::ssize(lines), Kind::kNoun) + " found"
                                 : fmt::format("The best {} found", lines.size());
  }
  page.tables.push_back(board_of<Kind>(site, period, std::move(lines)));
  page.tables.back().paging = paging;
  return page;
}

}  // namespace

Page donors_page(const Site& site, const Asked& asked) {
  return leaderboard<Donors>(site, asked);
}

Page teams_page(const Site& site, const Asked& asked) {
  return leaderboard<Teams>(site, asked);
}

}  // namespace foldpost::web
