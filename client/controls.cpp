#include "client/controls.hpp"

#include <fmt/ranges.h>

#include <boost/url/url.hpp>

#include "client/page/local_page.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/rules/settings_table.hpp"
#include "client/run.hpp"
#include "client/station.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestPause = 365 * 24h;

struct DeviceList {
  std::vector<DeviceStatus> devices;
};
FOLDPOST_FIELDS(DeviceList, devices)

/// It also works before joining, to see whether that is worth while.
DeviceList list_devices(const fs::path& folder) {
  const bool joined = ClientFolder::exists(folder);
  const ClientSettings settings = joined ? read_settings(folder) : ClientSettings();
  DeviceList list;
  if (const auto activity =
          ClientFolder::is_running(folder) ? Activity::read(folder) : std::nullopt) {
    for (const DeviceActivity& each : activity->devices) list.devices.push_back(each.status);
  }
  const bool is_running = !list.devices.empty();
  for (const DeviceChoice& choice : run_core(SurveyJob{}, {.hang_limit = 1min}).devices) {
    if (std::ranges::contains(list.devices, choice.device.stable_id, &DeviceStatus::id)) continue;
    DeviceStatus& device = list.devices.emplace_back(status_of(choice));
    const bool would_use = !is_running && is_in_use(choice, settings.rules_for(device.id));
    device.state = would_use ? DeviceState::waiting : DeviceState::unused;
    device.reason = would_use ? "used when the client runs" : "not in use";
  }
  return list;
}

std::optional<std::string> stable_id_of(const ControlRequest& request) {
  if (!request.device || request.device == "cpu") return request.device;
  const std::string& name = *request.device;
  const auto activity =
      ClientFolder::is_running(request.folder) ? Activity::read(request.folder) : std::nullopt;
  for (const auto& [device, running] : activity.value_or(Activity()).devices) {
    if (device.id == name || device.index == name) return device.id;
  }
  // A card that has been taken out may still have settings to undo.
  if (read_settings(request.folder).devices.contains(name)) return name;
  std::vector<std::string> known;
  for (const DeviceStatus& device : list_devices(request.folder).devices) {
    if (device.id == name || device.index == name) return device.id;
    known.push_back(device.id);
  }
  throw BadInput("there is no device '{}'; the devices are {}", printable(name, 40),
                 fmt::join(known, ", "));
}

void set_mode(const ControlRequest& request, const std::string& mode, std::string_view meaning,
              std::optional<LocalTime> until = std::nullopt) {
  const ClientFolder client = ClientFolder::open(request.folder);
  const auto device = stable_id_of(request);
  change_settings(os::real_disk(), client.path,
                  changes_for_mode(client.settings, mode, device, until));
  fmt::println("{} {}.", device.value_or("Every device"), meaning);
}

void mention_if_stopped(const fs::path& folder) {
  if (!ClientFolder::is_running(folder)) {
    fmt::println("The client is not running; this holds when you next run it.");
  }
}

}  // namespace

void pause_client(const ControlRequest& request, std::optional<Duration> length) {
  if (length && (*length < 1s || *length > kLongestPause)) {
    throw BadInput("--for must be from 1s to 365d");
  }
  const auto until =
      length.transform([](Duration each) { return to_local(os::real_clock().now() + each); });
  set_mode(request, "pause", "pauses until " + (until ? describe(*until) : "you resume"), until);
  if (const auto limit = read_settings(request.folder).every_device.hand_back_after) {
    fmt::println("A pause of {} or more hands units back, for the steps done.", describe(*limit));
  }
  mention_if_stopped(request.folder);
}

void resume_client(const ControlRequest& request) {
  set_mode(request, "run", "runs, as far as your other rules allow");
  mention_if_stopped(request.folder);
}

void finish_client(const ControlRequest& request) {
  set_mode(request, "finish", "finishes its unit, and takes no other until you resume");
  mention_if_stopped(request.folder);
}

void hand_back(const ControlRequest& request) {
  set_mode(request, "hand-back",
           "hands its unit back for the steps done, and pauses until you resume");
  if (request.device) {
    mention_if_stopped(request.folder);
    return;
  }
  const UnitStore units(os::real_disk(), request.folder);
  if (units.held().empty()) return;
  fmt::println("Waiting for the receipts. Ctrl-C loses nothing, and 'status' says why it waits.");
  std::ignore = std::fflush(stdout);
  while (ClientFolder::is_running(request.folder) && !units.held().empty())
    os::pause_for(200ms, {});
  // No GPU is needed for it.
  if (!units.held().empty())
    run_client({.units = 0, .device = "cpu"}, request.folder, os::real_disk());
  if (!units.held().empty()) throw Error("stopped before every unit was back");
  fmt::println("Every unit is back, so the machine can be switched off.");
}

void show_devices(const ControlRequest& request) {
  const DeviceList list = list_devices(request.folder);
  if (request.json) {
    fmt::println("{}", encode(list));
    return;
  }
  for (const DeviceStatus& device : list.devices) {
    fmt::println("{} ({}, {}): {}\n  {}", device.id, device.name, device.index,
                 device.reason.value_or("running"), device.detail);
  }
}

void show_page_link(const ControlRequest& request) {
  ClientFolder::require_joined(request.folder);
  if (!ClientFolder::is_running(request.folder)) {
    throw Error("the client is not running: start it with 'foldpost-client run'");
  }
  const auto link = LocalPage::link(request.folder);
  if (!link) throw Error("the client has no page: see page_port in its settings, and its log");
  const std::string door = boost::urls::url("file://")
                               .set_path(fs::canonical(LocalPage::door(request.folder)).native())
                               .c_str();
  if (request.json) {
    fmt::println("{}",
                 encode(std::map<std::string, std::string>{{"url", *link}, {"bookmark", door}}));
    return;
  }
  fmt::println(
      "{}\nKeep that link to yourself. It changes at each start, so bookmark this one:\n{}", *link,
      door);
}

void show_settings(const ControlRequest& request, const std::optional<std::string>& key) {
  SettingsView view = view_of(ClientFolder::open(request.folder).settings);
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
}

}  // namespace foldpost
