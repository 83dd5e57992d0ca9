#include <fmt/ranges.h>

#include <ranges>
#include "client/commands/commands.hpp"
#include "client/devices/managed_device.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/status/status_text.hpp"

namespace foldpost {
namespace {

struct DeviceList {
  std::vector<DeviceStatus> devices;
};

DeviceList list_devices(const fs::path& folder) {
  const ClientSettings settings =
      ClientFolder::exists(folder) ? read_settings(folder) : ClientSettings();
  DeviceList list{.devices = devices_at_work(folder)};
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

}  // namespace

std::vector<DeviceStatus> devices_at_work(const fs::path& folder) {
  if (!ClientFolder::is_running(folder)) return {};
  const auto devices = Activity::read(folder).value_or(Activity()).devices;
  return {std::from_range, devices | std::views::transform(&DeviceActivity::status)};
}

void show_devices(const ControlRequest& request) {
  const DeviceList list = list_devices(request.folder);
  if (request.json) {
    fmt::println("{}", encode(list));
    return;
  }
  for (const DeviceStatus& device : list.devices) {
    fmt::println("{}: {}\n  {}", names_of(device), device.reason.value_or("running"),
                 device.detail);
  }
}

std::optional<std::string> stable_id_of(const ControlRequest& request) {
  if (!request.device || request.device == "cpu") return request.device;
  const std::string& name = *request.device;
  for (const DeviceStatus& device : devices_at_work(request.folder)) {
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

}  // namespace foldpost
