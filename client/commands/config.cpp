#include "client/commands/commands.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/rules/settings_table.hpp"
#include "client/rules/settings_view.hpp"
#include "client/units/client_folder.hpp"

namespace foldpost {

void show_settings(const ControlRequest& request, const std::optional<std::string>& key) {
  SettingsView view =
      view_of(ClientFolder::open(request.folder).settings, devices_at_work(request.folder));
  for (const SettingMistake& mistake : view.mistakes) fmt::println(stderr, "{}", mistake.message);
  const auto device = stable_id_of(request);
  if (key) find_setting(*key);
  std::erase_if(view.settings, [&](const SettingView& each) {
    return key ? each.key != *key : device && each.scope == name_of(Scope::host);
  });
  if (request.json) {
    fmt::println("{}", encode(view));
    return;
  }
  for (const SettingView& setting : view.settings) {
    const bool has_own = device && setting.devices.contains(*device);
    const std::string value =
        has_own ? setting.devices.at(*device) : setting.value.value_or(setting.usual);
    if (key) {
      fmt::println("{}", printable(value));
      continue;
    }
    fmt::println("{:<19}{:<12} {}", setting.key, printable(value), setting.help);
    for (const auto& [id, own] : device ? decltype(setting.devices)() : setting.devices) {
      fmt::println("{:<19}{:<12} for {}", "", printable(own), id);
    }
  }
}

void set_setting(const ControlRequest& request, const std::string& key,
                 const std::optional<std::string>& value) {
  ClientFolder::require_joined(request.folder);
  const auto device = stable_id_of(request);
  change_settings(os::real_disk(), request.folder,
                  {{.key = key, .value = value, .device = device}});
  if (request.json) {
    show_settings(request, key);
    return;
  }
  fmt::println("{} is {}{}.", key,
               value ? printable(shown_value(key, *value)) : "back to its default",
               device ? " for " + *device : "");
  const ClientSettings settings = read_settings(request.folder);
  for (const SettingView& setting : view_of(settings, devices_at_work(request.folder)).settings) {
    if (setting.key == key && setting.remarks.contains(device.value_or("")))
      fmt::println("{}", setting.remarks.at(device.value_or("")));
  }
  for (const SettingMistake& mistake : settings.mistakes)
    fmt::println(stderr, "{}", mistake.message);
  for (const auto& [id, written] : settings.written_for_device) {
    if (!device && written.contains(key))
      fmt::println("{} keeps its own: {}.", id, printable(written.at(key)));
  }
}

}  // namespace foldpost
