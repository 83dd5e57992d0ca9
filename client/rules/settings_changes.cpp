#include "client/rules/settings_changes.hpp"

#include "client/rules/proxy.hpp"
#include "client/rules/settings_table.hpp"
#include "common/program/settings_edit.hpp"
#include "common/program/settings_file.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

constexpr auto kNewFile =
    "# A running client follows this file. 'foldpost-client config' lists the settings.\n"
    "# The name and the team are public.\n";

std::string toml_value(std::string_view key, std::string_view text) {
  constexpr std::size_t kMaxDigits = 18;
  const bool is_number = !text.empty() && text.size() <= kMaxDigits &&
                         text.find_first_not_of("0123456789") == std::string_view::npos &&
                         (text == "0" || !text.starts_with('0'));
  const bool is_bare =
      key != "name" && key != "nickname" && (is_number || text == "true" || text == "false");
  return is_bare ? std::string(text) : toml_string(text);
}

void check(const SettingChange& change) {
  const Setting& setting = find_setting(change.key);
  if (change.device) check_identifier("a device's id", *change.device);
  if (change.device && setting.scope == Scope::host) {
    throw BadInput("{} is for the whole client, not for one device", change.key);
  }
  if (!change.device && setting.scope == Scope::one_device) {
    throw BadInput("{} is for one device: name it with --device", change.key);
  }
  if (!change.value && *setting.usual == '\0') throw BadInput("{} has no default", change.key);
  if (!change.value) return;
  ClientSettings trial;
  read_setting(setting, *change.value, trial, trial.every_device);
}

}  // namespace

ClientSettings read_settings(const fs::path& client_folder) {
  const fs::path path = client_folder / kSettingsFile;
  return salvage_settings(path, os::read_file(path, SettingsFile::kMaxBytes));
}

std::vector<SettingMistake> find_mistakes(const std::vector<SettingChange>& changes) {
  std::vector<SettingMistake> mistakes;
  for (const SettingChange& change : changes) {
    try {
      check(change);
    } catch (const BadInput& mistake) {
      mistakes.push_back({.key = change.key, .device = change.device, .message = mistake.what()});
    }
  }
  return mistakes;
}

void change_settings(os::Disk& disk, const fs::path& client_folder,
                     const std::vector<SettingChange>& changes) {
  std::ranges::for_each(changes, check);
  const auto lock = os::wait_for_lock(client_folder / kSettingsLockFile);
  // The owner may keep the file elsewhere, behind a link.
  const fs::path path = fs::weakly_canonical(client_folder / kSettingsFile);
  std::string text = fs::exists(path) ? os::read_file(path, SettingsFile::kMaxBytes) : kNewFile;
  const std::string earlier_proxy = salvage_settings(path, text).written["proxy"];
  for (auto [key, value, device] : changes) {
    if (key == "proxy" && value) value = with_password_of(earlier_proxy, *value);
    try {
      text = with_setting(
          text,
          device ? std::vector<std::string>{kDeviceSections, *device} : std::vector<std::string>(),
          key, value.transform([&](const auto& each) { return toml_value(key, trimmed(each)); }));
    } catch (const BadInput& cause) {
      throw BadInput("cannot change {} in {} ({}): edit the file yourself", key, path,
                     cause.what());
    }
  }
  const bool has_password = salvage_settings(path, text).line.proxy.value_or("").contains('@');
  const bool was_private = fs::exists(path) && (fs::status(path).permissions() &
                                                fs::perms::others_read) == fs::perms::none;
  disk.replace(path, text, has_password || was_private ? os::Readers::owner : os::Readers::anyone);
}

std::vector<SettingChange> changes_for_mode(const ClientSettings& settings, const std::string& mode,
                                            const std::optional<std::string>& device,
                                            std::optional<LocalTime> until) {
  const auto end = until.transform([](LocalTime time) { return describe(time); });
  const DeviceRules& all = settings.every_device;
  std::vector<SettingChange> changes{
      {.key = "paused_until",
       .value = device && all.paused_until ? end.value_or("none") : end,
       .device = device}};
  // A pause that ends by itself leaves the mode alone, unless that is a pause which does not.
  if (!until || (device ? settings.rules_for(*device) : all).mode == Mode::pause) {
    const std::string lasting = until ? "run" : mode;
    const bool goes_unsaid = lasting == "run" && (!device || all.mode == Mode::run);
    changes.push_back({.key = "mode",
                       .value = goes_unsaid ? std::nullopt : std::optional(lasting),
                       .device = device});
  }
  if (device) return changes;
  for (const auto& [id, rules] : settings.devices) {
    const bool is_stopped = rules.mode == Mode::pause || rules.mode == Mode::hand_back;
    changes.push_back({.key = "paused_until", .device = id});
    if (!until && (mode != "finish" || !is_stopped))
      changes.push_back({.key = "mode", .device = id});
  }
  return changes;
}

}  // namespace foldpost
