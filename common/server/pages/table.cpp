#include "common/server/pages/table.hpp"

#include <fmt/chrono.h>
#include "common/base/csv.hpp"

namespace foldpost::web {
namespace {

std::string age_of(Duration age) {
  if (age < 1min) return "just now";
  if (age < 1h) return fmt::format("{} min ago", age / 1min);
  if (age < 48h) return fmt::format("{} h ago", age / 1h);
  return fmt::format("{} days ago", with_commas(age / 24h));
}

}  // namespace

Cell words(std::string text, std::string link) {
  return {.text = std::move(text), .link = std::move(link)};
}

Cell figure(std::int64_t number) {
  return {.text = with_commas(number),
          .tone = number == 0 ? "quiet" : "",
          .datum = std::to_string(number)};
}

Cell plain_number(std::int64_t number) {
  return {.text = std::to_string(number), .datum = std::to_string(number)};
}

Cell percent(double part) {
  return {.text = fmt::format("{:.1f}%", 100 * part), .datum = fmt::format("{:.3f}%", 100 * part)};
}

Cell moment(Time time, Time now) {
  return {.text = age_of(now - time), .hint = describe(time), .datum = plain_time(time)};
}

Cell rank_change(std::optional<std::int64_t> places_gained) {
  if (!places_gained) return {.text = "new", .tone = "quiet", .datum = ""};
  const std::int64_t places = *places_gained;
  if (places == 0) return {.text = "–", .tone = "quiet", .datum = "0"};
  return {.text = fmt::format("{} {}", places > 0 ? "▲" : "▼", with_commas(std::abs(places))),
          .tone = places > 0 ? "good" : "bad",
          .datum = std::to_string(places)};
}

std::string plain_time(Time time) {
  return fmt::format("{:%F %T}", std::chrono::floor<std::chrono::seconds>(time));
}

std::string csv_of(const Table& table) {
  std::string csv = "\uFEFF";
  const auto add_row = [&](const Row& row) {
    for (const Cell& cell : row) {
      if (&cell != &row.front()) csv += ',';
      csv += cell.datum ? *cell.datum : csv_text(cell.text);
    }
    csv += "\r\n";
  };
  add_row(table.columns |
          std::views::transform([](const Column& column) { return words(column.heading); }) |
          std::ranges::to<Row>());
  table.rows(add_row);
  return csv;
}

}  // namespace foldpost::web
