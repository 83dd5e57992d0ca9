#include "client/app/supervisor.hpp"

#include <spdlog/spdlog.h>

#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

constexpr Duration kSenseEvery = 3s;
constexpr Duration kCountDiskEvery = 1min;

}  // namespace

void Supervisor::tick(const std::optional<std::string>& notice) {
  bool changed = false;
  try {
    changed = follow_settings();
    if (changed) next_sensing_ = next_disk_count_ = {};
    if (parts_.clock.steady() >= next_sensing_) sense(*parts_.settings.current());
  } catch (const std::exception& failure) {
    spdlog::error("{}", failure.what());
  }
  const auto settings = parts_.settings.current();
  machine_.lacks_rules = !settings->mistakes.empty();
  changed = parts_.servers.network.update(settings->line) || changed;
  for (ManagedDevice& device : devices_) changed = device.review(machine_) || changed;
  if (changed) parts_.changed.raise();
  publish(*settings, notice);
}

void Supervisor::begin_leaving() {
  // There is no time to sit out a long wait.
  if (!std::exchange(machine_.is_leaving, true)) parts_.servers.health.forget_waits();
}

bool Supervisor::follow_settings() {
  const auto before = parts_.settings.current();
  if (!parts_.settings.reload()) return false;
  const auto after = parts_.settings.current();
  if (after->line.proxy != before->line.proxy) {
    parts_.servers.network.update(after->line);
    parts_.servers.health.forget_waits();
  }
  return true;
}

void Supervisor::sense(const ClientSettings& settings) {
  next_sensing_ = parts_.clock.steady() + kSenseEvery;
  // Going through every process is the costliest thing that we do, so only if a rule needs it.
  const auto any_device = [&](const auto& needs) {
    return std::ranges::any_of(devices_,
                               [&](const ManagedDevice& device) { return needs(device.rules()); });
  };
  machine_.on_battery = any_device(std::mem_fn(&DeviceRules::pause_on_battery)) && is_on_battery();
  const bool minds_load =
      any_device([](const DeviceRules& rules) { return rules.pause_when_busy.has_value(); });
  if (!minds_load) load_ = {};
  machine_.load = minds_load ? load_.read() : 0;
  const bool minds_programs =
      any_device([](const DeviceRules& rules) { return !rules.pause_for_programs.empty(); });
  machine_.programs = minds_programs ? running_programs() : std::set<std::string>();
  sense_disk(settings);
}

void Supervisor::sense_disk(const ClientSettings& settings) {
  const auto is_low = [&] {
    return parts_.disk.free_bytes(parts_.folder.path) < settings.keep_free;
  };
  if (parts_.clock.steady() >= next_disk_count_ || (is_low() && !machine_.disk_trouble)) {
    next_disk_count_ = parts_.clock.steady() + kCountDiskEvery;
    parts_.space.trim();
    disk_used_ = ClientFolder::space_used(parts_.folder.path);
  }
  machine_.disk_trouble.reset();
  if (is_low()) {
    machine_.disk_trouble =
        fmt::format("the disk has under {} free", describe_bytes(settings.keep_free));
  }
}

void Supervisor::publish(const ClientSettings& settings, const std::optional<std::string>& notice) {
  Activity now{.transfers = parts_.transfers.list(),
               .data = parts_.servers.network.month(),
               .disk = DiskStatus{.used = disk_used_, .cap = settings.disk_cap}};
  for (const ManagedDevice& device : devices_) {
    now.devices.push_back(device.activity());
    if (device.in_use() && !device.rules().hours.overlaps(settings.line.hours)) {
      now.notices.push_back(fmt::format(
          "{} can fetch no unit, as its hours and network_hours never meet", device.info().id));
    }
    if (!now.running) now.running = now.devices.back().running;
  }
  for (const auto& [id, written] : settings.written_for_device) {
    const auto is_it = [&](const DeviceActivity& each) { return each.status.id == id; };
    if (!written.empty() && !now.devices.empty() && std::ranges::none_of(now.devices, is_it)) {
      now.notices.push_back(
          fmt::format("[device.{}] in client.toml is for no device of this run", id));
    }
  }
  if (notice) now.notices.push_back(*notice);
  if (auto mistake = parts_.settings.mistake()) now.notices.push_back(*std::move(mistake));
  if (const auto closed = parts_.servers.network.why_closed())
    now.notices.push_back("No traffic: " + *closed);
  // The projection drifts by the second, and is not worth a write of its own.
  Activity gist = now;
  if (gist.data) gist.data->projected = 0;
  if (std::string text = encode(gist); text != published_) {
    published_ = now.publish(parts_.folder.path) ? std::move(text) : "";
  }
  activity_.set(std::move(now));
}

}  // namespace foldpost
