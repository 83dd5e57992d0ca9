#include "admin/reports/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace foldpost {

void print_columns(const std::vector<Row>& rows, std::size_t text_columns, bool ends_with_text) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (const auto& [width, cell] : std::views::zip(widths, row))
      width = std::max(width, cell.size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool is_text = column < text_columns || (ends_with_text && column + 1 == row.size());
      line += is_text ? fmt::format("{:<{}}  ", row[column], widths[column])
                      : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    fmt::println("{}", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace foldpost
