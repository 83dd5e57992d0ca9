#pragma once

#include "client/rules/settings.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

/// One setting, as `config` and the page show it.
struct SettingView {
  std::string key;
  std::string label;
  std::string scope;
  std::string help;
  std::string usual;
  std::vector<std::string> choices;
  std::optional<std::string> value;
  /// By stable id.
  std::map<std::string, std::string> devices;
  /// How each value was understood, or why it cannot act: by stable id, and the top's by "".
  std::map<std::string, std::string> remarks;
};

struct SettingsView {
  std::vector<SettingView> settings;
  std::vector<SettingMistake> mistakes;
};

/// `devices` are those of a running client, if there is one.
SettingsView view_of(const ClientSettings& settings, const std::vector<DeviceStatus>& devices);

/// Empty for a setting whose values speak for themselves. Throws BadInput.
std::optional<std::string> reading_of(const std::string& key, const std::string& value);

}  // namespace foldpost
