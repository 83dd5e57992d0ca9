#pragma once

#include <span>

#include "client/rules/settings.hpp"

namespace foldpost {

enum class Scope : std::uint8_t {
  host,
  /// At the top of the file for every device, or in a device's section for that one.
  any_device,
  one_device,
};
BOOST_DESCRIBE_ENUM(Scope, host, any_device, one_device)

/// One key of client.toml, as the file, the command line and the page all know it.
struct Setting {
  const char* key;
  /// What the page calls it.
  const char* label;
  Scope scope;
  /// Its default, as an owner would write it.
  const char* usual;
  const char* help;
  /// Throws BadInput. `device` is the top level's rules, or a section's.
  void (*read)(const std::string& text, ClientSettings& host, DeviceRules& device);
  /// If these are all that it takes, with spaces between them.
  const char* choices = "";
  /// Says how a value was understood, if that may not be as it was meant.
  std::string (*reword)(const std::string& text) = nullptr;
};

inline constexpr std::size_t kMaxSettingBytes = 4000;

std::span<const Setting> all_settings();
/// Throws BadInput that lists them.
const Setting& find_setting(std::string_view key);
/// Throws BadInput that names the key.
void read_setting(const Setting& setting, std::string_view text, ClientSettings& host,
                  DeviceRules& device);

/// With stars in place of a proxy's password.
std::string shown_value(std::string_view key, const std::string& text);

}  // namespace foldpost
