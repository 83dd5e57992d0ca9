#pragma once

#include <ranges>

#include "common/server/pages/site.hpp"
#include "common/server/pages/table.hpp"
#include "common/server/stats/sum_tables.hpp"

namespace foldpost::web {

/// A template's name, and what goes into it.
struct Page {
  std::string form;
  std::string title;
  /// What its tables are about, for their files' names. Without it, the title.
  std::optional<std::string> subject;
  Status status = Status::ok;
  boost::json::object values;
  std::vector<Table> tables;

  template <class T>
  void set(std::string_view key, const T& value) {
    values[key] = to_json(value);
  }
};

/// One of the large figures at the top of a page.
struct Headline {
  std::string label;
  std::string value;
  std::string note;
};

Headline points_headline(const stats::Score& score);
Headline pace_headline(double pace);
template <class Key>
Headline rank_headline(const stats::Line<Key>& line, std::int64_t among, std::string_view noun) {
  return {.label = "Rank",
          .value = line.score.units > 0 ? with_commas(line.rank) : "–",
          .note = "of " + count_of(among, noun)};
}

/// `parameter` has the page's number.
Paging paging_of(const Asked& asked, std::string_view table, std::int64_t rows,
                 const std::string& parameter = "page");

struct Bar {
  /// In percent.
  std::int64_t height = 0;
  std::string hint;
};

/// For bars.html. It has a bar for each day, and the last is today's.
struct BarChart {
  std::string label;
  std::vector<Bar> bars;
  std::string peak;
  std::string from;
};

/// "950", "12.3k", "4.56M".
std::string rounded(std::int64_t number);

/// What to read for add_chart(): the last two months or, for its CSV, every day.
stats::Days chart_days(const Asked& asked, stats::Day today);
/// Points a day, as the value "days" and the table "days".
void add_chart(Page& page, stats::Series series, stats::Day today);

/// "2 Aug 2026".
std::string date_text(stats::Day day);
/// "2026-08-02".
Cell date_cell(stats::Day day);
/// "Today", "This week"...
std::string period_title(stats::Period period);

/// A donor's or a team's place in each period, as the table "periods".
template <class Key>
Table periods_table(const stats::League<Key>& league, const Key& key) {
  std::vector<Row> rows;
  for (const stats::Period period : stats::kPeriods) {
    const auto line = league.in(period).find(key);
    const stats::Score score = line ? line->score : stats::Score{};
    rows.push_back({words(period_title(period)), line ? figure(line->rank) : Cell{},
                    line ? rank_change(league.places_gained(period, *line)) : Cell{},
                    figure(score.points), figure(score.units)});
  }
  return {.id = "periods",
          .title = "Ranks",
          .columns = {{"Period"},
                      {"Rank", kFigure},
                      {"Change", kFigure},
                      {"Points", kFigure},
                      {"Units", kFigure}},
          .rows = rows_for(std::move(rows))};
}

/// Calls `visit` with spans of `items`, so that the standings are never held for long.
template <class T, class Visit>
void in_pieces(const std::vector<T>& items, const Visit& visit) {
  for (const auto piece : items | std::views::chunk(1000)) visit(std::span<const T>(piece));
}

}  // namespace foldpost::web
