#include "common/fleet_simulation/table.hpp"

#include <fmt/ranges.h>

#include <boost/tokenizer.hpp>
#include <ranges>
#include <regex>

namespace foldpost::simulation {
namespace {

constexpr std::int64_t kMaxFileBytes = 64 * kMiB;

std::vector<std::string> cells_of(const std::string& line, char separator) {
  std::vector<std::string> cells;
  for (const std::string& cell : boost::tokenizer(
           line, boost::escaped_list_separator<char>("", std::string(1, separator), "\""))) {
    cells.emplace_back(trimmed(cell));
  }
  return cells;
}

struct Header {
  char separator = ',';
  std::size_t width = 0;
  std::vector<std::optional<std::size_t>> places;
};

std::optional<Header> header_in(const std::string& line, const std::vector<Column>& columns) {
  for (const char separator : {',', ';', '\t'}) {
    const auto cells = cells_of(lower_case(line), separator);
    Header header{.separator = separator, .width = cells.size()};
    for (const Column& column : columns) {
      const auto found = std::ranges::find_first_of(cells, column.names);
      if (found == cells.end() && column.is_required) break;
      header.places.emplace_back(found == cells.end() ? std::nullopt
                                                      : std::optional(found - cells.begin()));
    }
    if (header.places.size() == columns.size()) return header;
  }
  return std::nullopt;
}

/// Spreadsheets in many countries write 2.5 as "2,5". "2,500" could be either, and is left to be
/// refused.
std::string with_decimal_point(std::string cell) {
  const auto comma = cell.find(',');
  const bool is_number = cell.find_first_not_of("0123456789,% ") == std::string::npos;
  if (!is_number || comma == std::string::npos) return cell;
  const auto digits = cell.find_last_of("0123456789") - comma;
  if (digits != 3 || cell.starts_with('0')) cell[comma] = '.';
  return cell;
}

/// "1.200" is twelve hundred wherever the decimal mark is a comma.
void refuse_grouped_thousands(const std::string& heading, const std::string& cell) {
  static const std::regex grouped(R"([1-9]\d{0,2}\.\d{3})");
  if (!std::regex_match(cell, grouped)) return;
  std::string whole = cell;
  std::erase(whole, '.');
  throw BadInput("{} is '{}', which could be a fraction or thousands: write {}0 or {}", heading,
                 cell, cell, whole);
}

std::vector<std::string> row_in(const std::string& line, const Header& header,
                                const std::vector<Column>& columns) {
  if (std::ranges::count(line, '"') % 2 != 0)
    throw BadInput("a quote is left open: keep each cell on one line");
  auto cells = cells_of(line, header.separator);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (cells.empty()) return cells;
  if (cells.size() > header.width) {
    throw BadInput("it has {} cells, and the header {}: write numbers like 1234.5", cells.size(),
                   header.width);
  }
  cells.resize(header.width);
  std::vector<std::string> row;
  row.reserve(header.places.size());
  for (const auto& [place, column] : std::views::zip(header.places, columns)) {
    const std::string cell = place ? cells[*place] : "";
    if (column.is_typed || header.separator == ';')
      refuse_grouped_thousands(column.names.front(), cell);
    row.push_back(with_decimal_point(cell));
  }
  return row;
}

}  // namespace

void read_table(const fs::path& path, const std::vector<Column>& columns,
                const std::function<void(const std::vector<std::string>&)>& take) {
  std::string text = os::read_file(path, kMaxFileBytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::ranges::replace(text, '\r', text.contains('\n') ? ' ' : '\n');

  std::optional<Header> header;
  for (const auto& [index, part] : text | std::views::split('\n') | std::views::enumerate) {
    const std::string line(std::from_range, part);
    try {
      if (trimmed(line).starts_with('#')) continue;
      if (!header) {
        header = header_in(line, columns);
      } else if (const auto row = row_in(line, *header, columns); !row.empty()) {
        take(row);
      }
    } catch (const BadInput& cause) {
      throw BadInput("{}, line {}: {}", path, index + 1, cause.what());
    }
  }
  if (header) return;
  std::vector<std::string> needed;
  for (const Column& column : columns) {
    if (column.is_required) needed.push_back(fmt::to_string(fmt::join(column.names, " or ")));
  }
  throw BadInput("{} has no header line with the columns: {}. Save it as CSV, in UTF-8", path,
                 fmt::join(needed, "; "));
}

}  // namespace foldpost::simulation
