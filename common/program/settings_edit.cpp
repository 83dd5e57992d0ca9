#include "common/program/settings_edit.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/erase.hpp>
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/program/toml.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kCommentedOut = "#\u2298#";

std::string_view line_end_of(std::string_view text) {
  return text.contains("\r\n") ? "\r\n" : "\n";
}

std::size_t start_of_line(std::string_view text, std::uint32_t line) {
  std::size_t offset = 0;
  for (; line > 1 && offset < text.size(); --line)
    offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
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
  const std::string_view line_end = line_end_of(text);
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

std::string line_at(const std::string& text, std::uint32_t line) {
  const auto start = start_of_line(text, line);
  return text.substr(start, start_of_line(text, line + 1) - start);
}

bool is_heading(std::string line) {
  boost::erase_all(line, kCommentedOut);
  return trimmed(line).starts_with('[');
}

bool ends_in(const std::vector<std::string>& section, const std::string& text) {
  const auto lines = split(text, "\n");
  const auto heading = std::ranges::find_last_if(lines, is_heading);
  if (heading.empty() || section.empty()) return heading.empty() && section.empty();
  return std::ranges::contains(split(heading.front(), "[].'\"#"), section.back());
}

/// So that the rest can be edited. The line of `key` itself is what the edit mends, and goes.
void comment_out_broken_lines(std::string& text, const std::vector<std::string>& section,
                              const std::string& key) {
  for (int count = 0; count < kMaxMistakes; ++count) {
    try {
      std::ignore = toml::parse(text);
      return;
    } catch (const toml::parse_error& error) {
      const auto line = comment_out(text, error.source().begin.line);
      if (line && line->word == key && ends_in(section, text.substr(0, line->offset)))
        text.erase(line->offset, text.find('\n', line->offset) + 1 - line->offset);
    }
  }
}

}  // namespace

std::string with_setting(std::string_view text, const std::vector<std::string>& section,
                         const std::string& key, const std::optional<std::string>& value) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  try {
    std::string result(text);
    if (!text.empty() && !text.ends_with('\n')) result += line_end_of(text);
    comment_out_broken_lines(result, section, key);
    result = edited(std::move(result), section, key, value);
    std::ignore = toml::parse(result);
    return boost::erase_all_copy(result, kCommentedOut);
  } catch (const toml::parse_error& error) {
    throw BadInput("line {}: {}", error.source().begin.line, error.description());
  }
}

std::optional<CommentedLine> comment_out(std::string& text, std::uint32_t line) {
  for (; line > 0; --line) {
    const std::string whole = line_at(text, line);
    if (trimmed(whole).empty() || whole.starts_with(kCommentedOut)) continue;
    CommentedLine found{
        .word = std::string(trimmed(whole).substr(0, trimmed(whole).find_first_of(" \t=:"))),
        .offset = start_of_line(text, line)};
    text.insert(found.offset, kCommentedOut);
    for (auto end = text.find('\n', found.offset); is_heading(whole) && end < text.size() - 1;
         end = text.find('\n', end + 1)) {
      if (is_heading(text.substr(end + 1, text.find('\n', end + 1) - end))) break;
      text.insert(end + 1, kCommentedOut);
    }
    return found;
  }
  return std::nullopt;
}

}  // namespace foldpost
