#include "common/program/settings_edit.hpp"

#include <fmt/ranges.h>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/program/toml.hpp"

namespace foldpost {
namespace {

std::size_t start_of_line(std::string_view text, std::uint32_t line) {
  std::size_t offset = 0;
  for (; line > 1 && offset < text.size(); --line) offset = text.find('\n', offset) + 1;
  return offset;
}

/// The parser counts columns in code points.
std::size_t offset_of(std::string_view text, const toml::source_position& place) {
  const auto continues = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  std::size_t offset = start_of_line(text, place.line);
  for (std::uint32_t column = 1; column < place.column && offset < text.size(); ++column) {
    for (++offset; offset < text.size() && continues(offset);) ++offset;
  }
  return offset;
}

/// After the table's last plain value, or else after its heading.
std::uint32_t line_for_new_key(const toml::table& table, bool is_top) {
  std::uint32_t last = is_top ? 0 : table.source().begin.line;
  for (const auto& [key, node] : table) {
    if (!node.is_table()) last = std::max(last, node.source().end.line);
  }
  return last + 1;
}

std::string edited(std::string text, const std::vector<std::string>& section,
                   const std::string& key, const std::optional<std::string>& value) {
  const std::string_view line_end = text.contains("\r\n") ? "\r\n" : "\n";
  if (!text.empty() && !text.ends_with('\n')) text += line_end;
  const toml::table top = toml::parse(text);
  const toml::table* table = &top;
  for (const std::string& name : section) {
    table = table != nullptr ? table->get_as<toml::table>(name) : nullptr;
  }
  if (const toml::node* old = table != nullptr ? table->get(key) : nullptr) {
    const toml::source_region& place = old->source();
    if (!value && table->is_inline()) throw BadInput("{} is inside braces", key);
    const auto from = value ? offset_of(text, place.begin) : start_of_line(text, place.begin.line);
    const auto to = value ? offset_of(text, place.end) : start_of_line(text, place.end.line + 1);
    return text.replace(from, to - from, value.value_or(""));
  }
  if (!value) return text;
  const std::string line = fmt::format("{} = {}{}", key, *value, line_end);
  if (table == nullptr) {
    return fmt::format("{0}{1}[{2}]{1}{3}", text, line_end, fmt::join(section, "."), line);
  }
  if (!section.empty() &&
      !trimmed(text.substr(start_of_line(text, table->source().begin.line))).starts_with('[')) {
    throw BadInput("[{}] has no heading of its own", fmt::join(section, "."));
  }
  if (top.empty()) return text + line;
  return text.insert(start_of_line(text, line_for_new_key(*table, section.empty())), line);
}

}  // namespace

std::string with_setting(std::string_view text, const std::vector<std::string>& section,
                         const std::string& key, const std::optional<std::string>& value) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  try {
    std::string result = edited(std::string(text), section, key, value);
    std::ignore = toml::parse(result);
    return result;
  } catch (const toml::parse_error& error) {
    throw BadInput("line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace foldpost
