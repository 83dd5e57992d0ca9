#include "common/program/settings_file.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

namespace foldpost {

SettingsFile::SettingsFile(fs::path path) : path_(std::move(path)) {
  try {
    for (const auto& [key, node] : toml::parse(os::read_file(path_, kMiB))) {
      Entry& entry = unread_[std::string(key.str())];
      entry.line = key.source().begin.line;
      if (const auto* string = node.as_string()) entry.value = string->get();
      if (const auto* number = node.as_integer()) entry.value = number->get();
    }
  } catch (const toml::parse_error& error) {
    throw BadInput("{}, line {}: {}", path_, error.source().begin.line, error.description());
  }
}

template <class T>
std::optional<T> SettingsFile::take(const std::string& key, std::string_view kind,
                                    const std::function<void(const T&)>& check) {
  known_.push_back(key);
  const auto found = unread_.extract(key);
  if (found.empty()) return std::nullopt;
  try {
    const T* value = std::get_if<T>(&found.mapped().value);
    if (value == nullptr) throw BadInput("{} must be {}", key, kind);
    if (check) check(*value);
    return *value;
  } catch (const BadInput& cause) {
    throw BadInput("{}, line {}: {}", path_, found.mapped().line, cause.what());
  }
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

void SettingsFile::reject_unknown_keys() const {
  if (unread_.empty()) return;
  const auto& [key, entry] = *unread_.begin();
  throw BadInput("{}, line {}: there is no setting '{}'; the settings are {}", path_, entry.line,
                 printable(key), fmt::join(known_, ", "));
}

std::string toml_string(std::string_view text) {
  return boost::json::serialize(text);  // Every JSON string is a TOML string.
}

}  // namespace foldpost
