#pragma once

#include <functional>
#include "common/base/json.hpp"

namespace foldpost::web {

struct Cell {
  std::string text;
  std::string link;
  /// Shown on hovering.
  std::string hint;
  /// A class of the style sheet: "good", "bad" or "quiet".
  std::string tone;
  /// What CSV has in place of `text`, for a figure or a time.
  std::optional<std::string> datum;
};

Cell words(std::string text, std::string link = {});
Cell figure(std::int64_t number);
/// With no commas, as for a team's number.
Cell plain_number(std::int64_t number);
/// "12.5%".
Cell percent(double part);
/// "3 h ago".
Cell moment(Time time, Time now);
/// "▲ 3", or "new" if there was no rank before.
Cell rank_change(std::optional<std::int64_t> places_gained);

/// "2026-08-02 21:29:05", in UTC.
std::string plain_time(Time time);

struct Column {
  // NOLINTNEXTLINE(google-explicit-constructor): tables list their columns in braces
  Column(const char* its_heading, const char* its_style = "")
      : heading(its_heading), style(its_style) {}
  [[nodiscard]] Json to_json() const {
    return {{"heading", heading}, {"style", style}, {"sort", sort_link}, {"order", order}};
  }

  std::string heading;
  /// Classes of the style sheet: "figure" is set right.
  std::string style;
  /// To the same page, sorted by this column.
  std::string sort_link;
  /// "ascending" or "descending", if the table is sorted by it.
  std::string order;
};

inline constexpr auto kFigure = "figure";
inline constexpr auto kNarrowFigure = "figure narrow";

/// The part of a long table that was asked for: a page of it or, for its CSV, all.
struct Paging {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::string place;
  /// Each is empty if there is no such page.
  std::string previous;
  std::string next;
};

using Row = std::vector<Cell>;
using TakeRow = std::function<void(const Row&)>;

struct Table {
  /// Its name in the template, and in `?csv=`.
  std::string id;
  /// Its heading, and a part of its file's name.
  std::string title;
  /// Said in its place if it has no rows.
  std::string nothing;
  /// Said under it.
  std::string note;
  Paging paging;
  std::vector<Column> columns;
  /// Hands out the rows one by one, as there may be a million.
  std::function<void(const TakeRow&)> rows;
  /// The page shows something else in its place, such as a chart.
  bool csv_only = false;
};

/// For a table with a row for each of `items`.
template <class Items, class RowOf = std::identity>
auto rows_for(Items items, RowOf row_of = {}) {
  return [items = std::move(items), row_of = std::move(row_of)](const TakeRow& take) {
    for (const auto& item : items) take(row_of(item));
  };
}

/// In UTF-8, with a byte order mark.
std::string csv_of(const Table& table);

}  // namespace foldpost::web
