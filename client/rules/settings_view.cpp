#include "client/rules/settings_view.hpp"

#include "client/rules/settings_table.hpp"

namespace foldpost {
namespace {

/// For the value that applies to the device `id`, or to all if that is empty.
std::optional<std::string> why_inert(std::string_view key, const std::string& id,
                                     const ClientSettings& settings,
                                     const std::vector<DeviceStatus>& devices) {
  const auto lacks = [&](bool cpu) {
    if (!id.empty()) return (id == "cpu") != cpu;
    return !devices.empty() && std::ranges::none_of(devices, [&](const DeviceStatus& device) {
      return device.state != DeviceState::unused && (device.id == "cpu") == cpu;
    });
  };
  const DeviceRules& rules = settings.rules_for(id);
  if (key == "max_temperature" && rules.max_temperature && lacks(false))
    return "only a GPU's temperature is watched, and this is for no GPU in use";
  if (key == "cpu_threads" && rules.cpu_threads && lacks(true)) return "this is for no CPU in use";
  if (key.ends_with("hours") && !rules.hours.overlaps(settings.line.hours))
    return "the hours for computing and for the network never meet, so no unit can be fetched";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> reading_of(const std::string& key, const std::string& value) {
  const auto reword = find_setting(key).reword;
  if (reword == nullptr) return std::nullopt;
  return "Understood as " + reword(std::string(trimmed(value))) + '.';
}

SettingsView view_of(const ClientSettings& settings, const std::vector<DeviceStatus>& devices) {
  SettingsView all{.mistakes = settings.mistakes};
  auto levels = settings.written_for_device;
  levels[""] = settings.written;
  for (const Setting& setting : all_settings()) {
    SettingView view{.key = setting.key,
                     .label = setting.label,
                     .scope = std::string(name_of(setting.scope)),
                     .help = setting.help,
                     .usual = setting.usual,
                     .choices = split(setting.choices, " ")};
    for (const auto& [id, written] : levels) {
      if (!written.contains(view.key)) continue;
      const std::string& value = written.at(view.key);
      (id.empty() ? view.value.emplace() : view.devices[id]) = shown_value(view.key, value);
      const auto remark =
          why_inert(view.key, id, settings, devices)
              .transform([](const std::string& reason) { return "It cannot act: " + reason + '.'; })
              .or_else([&] { return reading_of(view.key, value); });
      if (remark) view.remarks[id] = *remark;
    }
    all.settings.push_back(std::move(view));
  }
  return all;
}

}  // namespace foldpost
