#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "common/os/file.hpp"

namespace foldpost {

/// A TOML file that people edit. Every error is a BadInput that names the file and the line.
class SettingsFile {
 public:
  using Check = std::function<void(const std::string&)>;

  explicit SettingsFile(fs::path path);

  /// `check` throws BadInput for a value that it does not like.
  std::optional<std::string> text(const std::string& key, const Check& check = {});
  std::string required_text(const std::string& key, const Check& check = {});
  std::optional<std::int64_t> integer(const std::string& key, std::int64_t low, std::int64_t high);
  /// From one second to an hour.
  std::optional<Duration> seconds(const std::string& key);
  /// Call last: a key that nothing has asked for is taken for a typing error.
  void reject_unknown_keys() const;

 private:
  struct Entry {
    std::variant<std::monostate, std::string, std::int64_t> value;
    std::uint32_t line = 0;
  };

  template <class T>
  std::optional<T> take(const std::string& key, std::string_view kind,
                        const std::function<void(const T&)>& check);

  fs::path path_;
  std::map<std::string, Entry> unread_;
  std::vector<std::string> known_;
};

/// `text` as a TOML string, quotes included.
std::string toml_string(std::string_view text);

}  // namespace foldpost
