#include "common/program/settings_file.hpp"

#include <fmt/ranges.h>
#include <ranges>

#include <sstream>
#include "common/program/toml.hpp"

namespace foldpost {
namespace {

std::optional<std::string> text_of(const toml::node& node) {
  if (const auto* string = node.as_string()) return string->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  if (node.is_date_time() || node.is_date())
    return (std::ostringstream() << toml::node_view(node)).str();
  if (!node.is_array()) return std::nullopt;
  std::vector<std::string> parts;
  for (const toml::node& each : *node.as_array()) {
    auto part = text_of(each);
    if (!part) return std::nullopt;
    parts.push_back(*std::move(part));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

template <class Table>
void SettingsFile::load(const Table& table) {
  for (const auto& [key, node] : table) {
    Entry& entry = unread_[std::string(key.str())];
    entry.line = key.source().begin.line;
    entry.as_text = text_of(node);
    if (const auto* string = node.as_string()) entry.value = string->get();
    if (const auto* number = node.as_integer()) entry.value = number->get();
    if (const auto* inner = node.as_table()) {
      entry.table = std::make_shared<SettingsFile>(SettingsFile());
      entry.table->path_ = path_;
      entry.table->load(*inner);
    }
  }
}

SettingsFile::SettingsFile(fs::path path, std::string_view text) : path_(std::move(path)) {
  try {
    load(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw BadLine(
        path_, error.source().begin.line,
        fmt::format("{} (a value that is not a plain number needs quotes)", error.description()));
  }
}

void SettingsFile::use_entry(const std::string& key, const std::function<void(const Entry&)>& use) {
  known_.push_back(key);
  const auto found = unread_.extract(key);
  if (found.empty()) return;
  try {
    use(found.mapped());
  } catch (const BadInput& cause) {
    throw BadLine(path_, found.mapped().line, cause.what());
  }
}

template <class T>
std::optional<T> SettingsFile::take(const std::string& key, std::string_view kind,
                                    const std::function<void(const T&)>& check) {
  std::optional<T> taken;
  use_entry(key, [&](const Entry& entry) {
    const T* value = std::get_if<T>(&entry.value);
    if (value == nullptr) throw BadInput("{} must be {}", key, kind);
    if (check) check(*value);
    taken = *value;
  });
  return taken;
}

std::optional<std::string> SettingsFile::any_value(const std::string& key, const Check& check) {
  std::optional<std::string> taken;
  use_entry(key, [&](const Entry& entry) {
    if (!entry.as_text) throw BadInput("{} must be text in quotes, a number or a list", key);
    check(*entry.as_text);
    taken = entry.as_text;
  });
  return taken;
}

std::map<std::string, SettingsFile> SettingsFile::sections(const std::string& key,
                                                           const Check& check_name) {
  std::map<std::string, SettingsFile> found;
  const auto table_of = [&](const Entry& entry) -> SettingsFile& {
    if (!entry.table) throw BadInput("{} must head a section, as in [{}.NAME]", key, key);
    return *entry.table;
  };
  use_entry(key, [&](const Entry& entry) {
    for (const auto& [name, section] : table_of(entry).unread_) {
      check_name(name);
      found.emplace(name, table_of(section));
    }
  });
  return found;
}

std::optional<std::string> SettingsFile::text(const std::string& key, const Check& check) {
  return take<std::string>(key, "text in quotes", check);
}

std::string SettingsFile::required_text(const std::string& key, const Check& check) {
  auto value = text(key, check);
  if (!value) throw BadInput("{} does not set {}: add a line {} = \"...\"", path_, key, key);
  return *std::move(value);
}

std::optional<std::int64_t> SettingsFile::integer(const std::string& key, std::int64_t low,
                                                  std::int64_t high) {
  return take<std::int64_t>(key, "a whole number, without quotes",
                            [&](std::int64_t value) { require_between(key, value, low, high); });
}

std::optional<Duration> SettingsFile::seconds(const std::string& key) {
  return integer(key, 1, 3600).transform([](std::int64_t count) { return Duration(count * 1s); });
}

std::vector<std::string> SettingsFile::unread_keys() const {
  return std::views::keys(unread_) | std::ranges::to<std::vector>();
}

void SettingsFile::reject_unknown_keys() const {
  if (unread_.empty()) return;
  const auto& [key, entry] = *unread_.begin();
  throw BadLine(path_, entry.line,
                fmt::format("there is no setting '{}'; the settings are {}", printable(key),
                            fmt::join(known_, ", ")));
}

std::string toml_string(std::string_view text) {
  return boost::json::serialize(text);  // Every JSON string is a TOML string.
}

}  // namespace foldpost
