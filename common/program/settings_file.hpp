#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "common/os/file.hpp"

namespace foldpost {

/// A mistake that one line of a file is to blame for.
class BadLine : public BadInput {
 public:
  BadLine(const fs::path& path, std::uint32_t number, std::string_view cause)
      : BadInput("{}, line {}: {}", path, number, cause), line(number) {}

  /// From 1.
  std::uint32_t line;
};

/// A TOML file that people edit. Every error is a BadInput that names the file and the line.
class SettingsFile {
 public:
  using Check = std::function<void(const std::string&)>;

  static constexpr std::int64_t kMaxBytes = kMiB;

  explicit SettingsFile(const fs::path& path)
      : SettingsFile(path, os::read_file(path, kMaxBytes)) {}
  /// As if the file held `text`.
  SettingsFile(fs::path path, std::string_view text);

  /// `check` throws BadInput for a value that it does not like.
  std::optional<std::string> text(const std::string& key, const Check& check = {});
  std::string required_text(const std::string& key, const Check& check = {});
  std::optional<std::int64_t> integer(const std::string& key, std::int64_t low, std::int64_t high);
  /// From one second to an hour.
  std::optional<Duration> seconds(const std::string& key);
  /// A value with or without quotes, or a list's values with "; " between them.
  std::optional<std::string> any_value(const std::string& key, const Check& check);
  /// The sections `[key.NAME]`, by name.
  std::map<std::string, SettingsFile> sections(const std::string& key, const Check& check_name);
  /// Those that nothing has asked for yet.
  [[nodiscard]] std::vector<std::string> unread_keys() const;
  /// Call last: a key that nothing has asked for is taken for a typing error.
  void reject_unknown_keys() const;

 private:
  struct Entry {
    std::variant<std::monostate, std::string, std::int64_t> value;
    std::optional<std::string> as_text;
    /// Set for a table.
    std::shared_ptr<SettingsFile> table;
    std::uint32_t line = 0;
  };

  SettingsFile() = default;
  template <class Table>
  void load(const Table& table);
  /// Gives the entry to `use`, if there is one, and adds its place to any BadInput.
  void use_entry(const std::string& key, const std::function<void(const Entry&)>& use);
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
