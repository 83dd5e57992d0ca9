#include "common/base/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <charconv>
#include <cmath>

#include "common/base/error.hpp"

namespace foldpost {
namespace {

bool is_printable(boost::nowide::utf::code_point point) {
  const bool control = point < 0x20 || (point >= 0x7F && point <= 0x9F);
  const bool breaks_or_reorders_lines =
      (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
  return boost::nowide::utf::is_valid_codepoint(point) && !control && !breaks_or_reorders_lines;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '\0');
  boost::algorithm::hex_lower(bytes, hex.data());
  return hex;
}

std::string from_hex(std::string_view hex, std::size_t size) {
  // Every record that comes out of the database passes through here, so it does not branch.
  static constexpr auto kValues = [] {
    std::array<int, 256> values{};
    values.fill(-1);
    for (int digit = 0; digit < 16; ++digit) {
      values.at("0123456789abcdef"[digit]) = values.at("0123456789ABCDEF"[digit]) = digit;
    }
    return values;
  }();
  std::string bytes(size, '\0');
  int all = hex.size() == 2 * size ? 0 : -1;
  for (std::size_t each = 0; each < std::min(size, hex.size() / 2); ++each) {
    const int high = kValues[static_cast<unsigned char>(hex[2 * each])];
    const int low = kValues[static_cast<unsigned char>(hex[(2 * each) + 1])];
    all |= high | low;
    bytes[each] = static_cast<char>((16 * high) + low);
  }
  if (all < 0) throw BadInput("expected {} hexadecimal digits", 2 * size);
  return bytes;
}

std::int64_t parse_integer(std::string_view what, std::string_view text) {
  std::int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || rest != text.end()) {
    throw BadInput("{} is '{}', but must be a whole number, in digits only", what,
                   printable(text, 40));
  }
  return number;
}

double parse_number(std::string_view what, std::string_view text) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || rest != text.end() || !std::isfinite(number)) {
    throw BadInput("{} is '{}', but must be a number such as 0.75", what, printable(text, 40));
  }
  return number;
}

std::string with_commas(std::int64_t number) {
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(std::abs(number)));
}

std::string count_of(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string one_line(std::string_view text) {
  return fmt::to_string(fmt::join(split(text, "\r\n"), " "));
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(separators), text.size());
    if (const auto part = trimmed(text.substr(0, end)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string printable(std::string_view text, std::size_t max_bytes) {
  std::string result;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* const start = next;
    const auto point = boost::nowide::utf::utf_traits<char>::decode(next, text.end());
    const std::string_view letter = is_printable(point) ? std::string_view(start, next) : "?";
    if (result.size() + letter.size() > max_bytes) break;
    result += letter;
  }
  return result;
}

}  // namespace foldpost
