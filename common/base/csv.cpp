#include "common/base/csv.hpp"

#include "common/base/text.hpp"

namespace foldpost {
namespace {

bool could_be_misread(std::string_view text) {
  if (text.empty()) return false;
  const bool is_numeric =
      text.find_first_not_of("0123456789.,:/-+%$()eE ") == std::string_view::npos &&
      text.find_first_of("0123456789") != std::string_view::npos;
  const std::string lower = lower_case(text);
  return is_numeric || std::string_view("=+-@'").contains(text.front()) || lower == "true" ||
         lower == "false";
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string field = could_be_misread(text) ? "\"'" : "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

}  // namespace foldpost
