#include "client/status/status.hpp"

#include "client/network/data_use.hpp"
#include "client/network/server_health.hpp"
#include "client/status/estimate.hpp"
#include "client/units/client_folder.hpp"

namespace foldpost {
namespace {

UnitStatus held_status(const HeldUnit& held, const StatusSources& sources, LocalTime now) {
  UnitStatus status = status_of(*held.ticket);
  const UnitNotes notes = sources.units.notes(status.ticket);
  status.steps_done = notes.checkpointed;
  if (notes.purpose) {
    status.description = notes.purpose->description;
    status.cause = notes.purpose->cause;
  }
  if (held.manifest) {
    status.stage = Stage::waiting;
    status.steps_done = (*held.manifest)->steps;
    return status;
  }
  for (const auto& [device, running] : sources.activity.devices) {
    if (!running || running->ticket != status.ticket) continue;
    status.stage = Stage::running;
    status.device = device.id;
    status.steps_done = running->progress.steps;
    status.ns_per_day = running->progress.ns_per_day;
    const auto outlook =
        estimate(*held.ticket, *running, sources.settings.rules_for(device.id).hours,
                 sources.settings.line, now);
    if (!outlook) continue;
    status.time_left = outlook->time_left;
    status.expected_points = outlook->points;
    status.points_per_day = outlook->points_per_day;
  }
  return status;
}

}  // namespace

ClientStatus build_status(const StatusSources& sources) {
  const os::Clock& clock = os::real_clock();
  const LocalTime today = to_local(clock.now());
  const Activity& activity = sources.activity;
  ClientStatus status{.name = sources.settings.name,
                      .team = sources.settings.team,
                      .active = sources.active,
                      .receipts = sources.history.receipts,
                      .refused = sources.history.refused,
                      .points = sources.history.points,
                      .units = sources.history.latest,
                      .transfers = activity.transfers,
                      .data = activity.data,
                      .disk = activity.disk,
                      .notices = activity.notices};
  if (!status.data) status.data = DataUse::read(sources.folder).month(sources.settings.line, today);
  if (!status.disk) {
    status.disk = {.used = os::space_used(sources.folder), .cap = sources.settings.disk_cap};
  }
  for (const auto& [device, running] : activity.devices) {
    status.devices.push_back(device);
    if (!status.device && device.state != DeviceState::unused) {
      status.device = fmt::format("{} ({})", device.index, device.name);
    }
  }
  for (const HeldUnit& unit : sources.held) {
    if (std::ranges::contains(sources.history.latest, unit.ticket->id, &UnitStatus::ticket))
      continue;
    const Stage stage = status.units.emplace_back(held_status(unit, sources, today)).stage;
    status.queued += stage == Stage::queued ? 1 : 0;
    status.running += stage == Stage::running ? 1 : 0;
    status.waiting += stage == Stage::waiting ? 1 : 0;
  }
  for (const auto& [server, trouble] : ServerHealth::saved(sources.folder)) {
    const Instant now = clock.steady();
    status.servers.emplace_back(server, trouble.problem,
                                Backoff::restore(trouble.wait, now, clock.now()).remaining(now));
  }
  return status;
}

ClientStatus read_status(const fs::path& folder, std::size_t receipts) {
  const ClientFolder client = ClientFolder::open(folder);
  const bool active = ClientFolder::is_running(client.path);
  const auto activity = active ? Activity::read(client.path) : std::nullopt;
  const UnitStore units(os::real_disk(), client.path);
  const auto held = units.held();
  return build_status({.folder = client.path,
                       .settings = client.settings,
                       .units = units,
                       .held = held,
                       .history = History(units, receipts).summary(),
                       .active = active,
                       .activity = activity.value_or(Activity())});
}

}  // namespace foldpost
