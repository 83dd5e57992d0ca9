#include "common/server/pages/page.hpp"

#include <fmt/chrono.h>

namespace foldpost::web {
namespace {

constexpr std::int64_t kRowsInPage = 50;
constexpr stats::Day kDaysInChart = 60;
constexpr stats::Day kLeastDaysInChart = 14;

BarChart chart_of(const stats::Series& series, stats::Day today) {
  const stats::Day first = std::clamp(series.empty() ? today : series.begin()->first,
                                      today - kDaysInChart + 1, today - kLeastDaysInChart + 1);
  std::int64_t peak = 0;
  for (const stats::Score& score : std::views::values(series)) peak = std::max(peak, score.points);
  BarChart chart{.label = "Points a day", .peak = rounded(peak), .from = date_text(first)};
  for (stats::Day day = first; day <= today && peak > 0; ++day) {
    const stats::Score score = stats::sum_of(series, {.first = day, .last = day});
    chart.bars.push_back(
        {.height = std::llround(
             std::ceil(100 * static_cast<double>(score.points) / static_cast<double>(peak))),
         .hint = fmt::format("{}: {}, {}", date_text(day), count_of(score.points, "point"),
                             count_of(score.units, "unit"))});
  }
  return chart;
}

}  // namespace

std::string rounded(std::int64_t number) {
  auto value = static_cast<double>(number);
  for (const auto* prefix : {"", "k", "M", "G", "T"}) {
    if (value < 999.5) return fmt::format("{:.3g}{}", value, prefix);
    value /= 1000;
  }
  return with_commas(number);
}

Headline points_headline(const stats::Score& score) {
  return {.label = "Points",
          .value = with_commas(score.points),
          .note = "from " + count_of(score.units, "unit")};
}

Headline pace_headline(double pace) {
  return {.label = "Points a day",
          .value = with_commas(std::llround(pace)),
          .note = "over the last 7 days and today"};
}

Paging paging_of(const Asked& asked, std::string_view table, std::int64_t rows,
                 const std::string& parameter) {
  if (asked.text("csv") == table) {
    asked.expect_rows(rows);
    return {.count = rows};
  }
  const std::int64_t pages = std::max<std::int64_t>(1, (rows + kRowsInPage - 1) / kRowsInPage);
  const std::int64_t page = std::min(pages, asked.integer(parameter, 1, 1'000'000'000).value_or(1));
  const auto link = [&](std::int64_t to) {
    return fmt::format("{}#{}", asked.link_with({{parameter, std::to_string(to)}}), table);
  };
  return {
      .first = (page - 1) * kRowsInPage,
      .count = kRowsInPage,
      .place = pages > 1 ? fmt::format("Page {} of {}", with_commas(page), with_commas(pages)) : "",
      .previous = page > 1 ? link(page - 1) : "",
      .next = page < pages ? link(page + 1) : ""};
}

stats::Days chart_days(const Asked& asked, stats::Day today) {
  if (asked.text("csv") == "days") return {};
  return {.first = today - kDaysInChart + 1, .last = today};
}

void add_chart(Page& page, stats::Series series, stats::Day today) {
  page.set("days", chart_of(series, today));
  page.tables.push_back({.id = "days",
                         .title = "Points a day",
                         .columns = {"Day", "Points", "Units"},
                         .rows = rows_for(std::move(series),
                                          [](const auto& day) {
                                            return Row{date_cell(day.first),
                                                       figure(day.second.points),
                                                       figure(day.second.units)};
                                          }),
                         .csv_only = true});
}

std::string date_text(stats::Day day) {
  return std::string(trimmed(fmt::format("{:%e %b %Y}", stats::date_of(day))));
}

Cell date_cell(stats::Day day) {
  return {.text = date_text(day), .datum = fmt::format("{:%F}", stats::date_of(day))};
}

std::string period_title(stats::Period period) {
  constexpr std::array kTitles{"Today", "This week", "This month", "All time"};
  return kTitles.at(std::to_underlying(period));
}

}  // namespace foldpost::web
