#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace foldpost {

std::string to_hex(std::string_view bytes);
/// Throws BadInput unless `hex` spells exactly `size` bytes.
std::string from_hex(std::string_view hex, std::size_t size);

/// Reads a whole decimal number. Throws BadInput that names `what`.
std::int64_t parse_integer(std::string_view what, std::string_view text);

/// The same for any finite number, such as "0.75" or "1e3".
double parse_number(std::string_view what, std::string_view text);

/// "8,867".
std::string with_commas(std::int64_t number);
/// "1 unit", "1,200 units".
std::string count_of(std::int64_t number, std::string_view noun);

/// Some editors begin a file with it.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trimmed(std::string_view text);
/// Pasted text: trimmed, with one space for each line break.
std::string one_line(std::string_view text);
/// Changes only the letters A to Z.
std::string lower_case(std::string_view text);
/// The parts between any of `separators`, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// One line of valid UTF-8, at most `max_bytes` long: control characters and bad bytes become '?'.
/// Text from another party goes through this before it reaches a log or a terminal.
std::string printable(std::string_view text, std::size_t max_bytes = 500);

}  // namespace foldpost
