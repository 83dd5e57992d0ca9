#include "client/rules/settings.hpp"

#include "client/rules/settings_table.hpp"
#include "common/program/settings_edit.hpp"
#include "common/program/settings_file.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

/// Settings of the scope `foreign` do not belong here.
WrittenValues read_level(SettingsFile& file, Scope foreign, ClientSettings& host,
                         DeviceRules& device) {
  WrittenValues written;
  for (const Setting& setting : all_settings()) {
    const auto text = file.any_value(setting.key, [&](const auto& value) {
      if (setting.scope == foreign) {
        throw BadInput("{} is for {}", setting.key,
                       foreign == Scope::host
                           ? "the whole client: move it above the first [section]"
                           : "one device: move it under a heading such as [device.cpu]");
      }
      read_setting(setting, value, host, device);
    });
    if (text) written[setting.key] = *text;
  }
  return written;
}

void check_section_name(const std::string& name) {
  if (name.contains(':')) {
    throw BadInput("'{}' can change, so use the id that 'foldpost-client devices' shows",
                   printable(name, 40));
  }
  check_identifier("a device's id", name);
}

ClientSettings parse_all_but_name(const fs::path& path, std::string_view text) {
  SettingsFile file(path, text);
  ClientSettings settings;
  for (const Setting& setting : all_settings()) {
    if (*setting.usual != '\0') setting.read(setting.usual, settings, settings.every_device);
  }
  settings.written = read_level(file, Scope::one_device, settings, settings.every_device);
  for (auto& [id, section] : file.sections(kDeviceSections, check_section_name)) {
    DeviceRules& own = settings.devices[id] = settings.every_device;
    settings.written_for_device[id] = read_level(section, Scope::host, settings, own);
    section.reject_unknown_keys();
  }
  file.reject_unknown_keys();
  return settings;
}

std::string lack_of_name(const fs::path& path) {
  return fmt::format("{} does not set name: add a line name = \"...\"", path);
}

}  // namespace

ClientSettings parse_settings(const fs::path& path, std::string_view text) {
  ClientSettings settings = parse_all_but_name(path, text);
  if (settings.name.empty()) throw BadInput("{}", lack_of_name(path));
  return settings;
}

ClientSettings salvage_settings(const fs::path& path, std::string text) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  for (std::vector<SettingMistake> mistakes;;) {
    try {
      ClientSettings settings = parse_all_but_name(path, text);
      if (settings.name.empty() && mistakes.empty())
        mistakes.push_back({.key = "name", .message = lack_of_name(path)});
      settings.line.is_in_doubt = !mistakes.empty();
      settings.mistakes = std::move(mistakes);
      return settings;
    } catch (const BadLine& mistake) {
      const auto line = comment_out(text, mistake.line);
      mistakes.push_back({.key = printable(line.value_or(CommentedLine()).word),
                          .message = printable(mistake.what(), 2000)});
      if (!line || mistakes.size() == kMaxMistakes) text.clear();
    }
  }
}

}  // namespace foldpost
