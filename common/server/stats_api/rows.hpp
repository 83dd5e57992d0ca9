#pragma once

// Donors, teams and projects, as the API's lists have them.

#include "common/server/pages/site.hpp"

namespace foldpost::web {

inline constexpr std::int64_t kUsualRows = 100;

boost::json::object object_of(const stats::Standings& standings, const stats::DonorLine& donor);
boost::json::object object_of(const stats::Standings& standings, const stats::TeamLine& team);
/// Tools that were written for numbered projects get a number where the name is one.
Json project_id_of(const std::string& name);

/// From `offset=` and `limit=`.
struct RowSpan {
  explicit RowSpan(const Asked& asked);

  std::int64_t first;
  std::int64_t count;
};

template <std::ranges::range Lines>
boost::json::array list_of(const stats::Standings& standings, const Lines& lines) {
  boost::json::array list;
  for (const auto& line : lines) list.push_back(object_of(standings, line));
  return list;
}

template <class Key>
boost::json::array page_of(const stats::Standings& standings, const stats::Ranking<Key>& ranking,
                           const Asked& asked) {
  const RowSpan span(asked);
  return list_of(standings, ranking.lines(span.first, span.count));
}

/// `League` gives the league from the standings, and `Rank` a ranking from the database.
template <auto League, auto Rank>
Json monthly(const Site& site, const Asked& asked) {
  const std::chrono::year_month_day today(stats::date_of(stats::day_of(site.clock.now())));
  const std::chrono::year year(
      static_cast<int>(asked.integer("year", 1970, 9999).value_or(static_cast<int>(today.year()))));
  const std::chrono::month month(static_cast<unsigned>(
      asked.integer("month", 1, 12).value_or(static_cast<unsigned>(today.month()))));
  const stats::Days days = stats::days_of(year / month);
  auto rows =
      site.keeper.look([&](const stats::Standings& standings) -> std::optional<boost::json::array> {
        for (const auto& window : (standings.*League)().windows()) {
          if (window.days == days) return page_of(standings, window.ranking, asked);
        }
        asked.expect_rows((standings.*League)().in(stats::Period::all).size());
        return std::nullopt;
      });
  if (!rows) {
    const auto ranking =
        site.database.read_blocking([&](Transaction& tx) { return Rank(tx, days); });
    rows = site.keeper.look(
        [&](const stats::Standings& standings) { return page_of(standings, ranking, asked); });
  }
  for (Json& row : *rows) row.as_object()["credit"] = row.at("score").as_int64();
  return *std::move(rows);
}

}  // namespace foldpost::web
