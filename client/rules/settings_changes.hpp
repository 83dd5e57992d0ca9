#pragma once

// The command line and the page change client.toml, and a running client follows the file.

#include "client/rules/settings.hpp"
#include "common/os/disk.hpp"

namespace foldpost {

inline constexpr auto kSettingsFile = "client.toml";
inline constexpr auto kSettingsLockFile = "client.toml.lock";

struct SettingChange {
  std::string key;
  /// Without it, the setting goes back to its default.
  std::optional<std::string> value;
  /// A stable id. Without it, the change is to the top of the file.
  std::optional<std::string> device;
};

/// As salvage_settings().
ClientSettings read_settings(const fs::path& client_folder);

std::vector<SettingMistake> find_mistakes(const std::vector<SettingChange>& changes);

/// Makes all the changes, or throws BadInput and makes none. It creates a missing file.
void change_settings(os::Disk& disk, const fs::path& client_folder,
                     const std::vector<SettingChange>& changes);

/// For one device, or for all. Only "run" starts a device that was stopped on its own. With
/// `until`, it is a pause that ends by itself.
std::vector<SettingChange> changes_for_mode(const ClientSettings& settings, const std::string& mode,
                                            const std::optional<std::string>& device,
                                            std::optional<LocalTime> until = std::nullopt);

}  // namespace foldpost
