#include "client/status/status.hpp"

#include "client/network/data_use.hpp"
#include "client/network/server_health.hpp"
#include "client/status/estimate.hpp"
#include "client/units/client_folder.hpp"
#include "common/link/directory_file.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {
namespace {

UnitStatus held_status(const HeldUnit& held, const StatusSources& sources, LocalTime now) {
  UnitStatus status = status_of(*held.ticket);
  const UnitNotes notes = sources.units.notes(status.ticket);
  status.steps_done = notes.checkpointed;
  if (notes.purpose) {
    status.description = notes.purpose->description;
    status.cause = notes.purpose->cause;
    if (notes.purpose->topology) status.topology = notes.purpose->topology->sha256;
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

std::optional<ClientUpdate> update_in(const Directory& directory) {
  const ClientReleases clients = directory.clients.value_or(ClientReleases());
  const std::string own(foldpost_version());
  if (!clients.has_newer_than(own) && !clients.refuses(own)) return std::nullopt;
  ClientUpdate update{.version = printable(clients.newest.value_or(clients.oldest.value_or(""))),
                      .is_required = clients.refuses(own)};
  update.notice = fmt::format("This client, {}, {}: get version {} {}", own,
                              update.is_required ? "is too old to be given units" : "has an update",
                              update.version, printable(directory.where_to_update()));
  return update;
}

/// An owner switches the machine off on the word that its units are back.
void tell_how_far_handed_back(DeviceStatus& device, const StatusSources& sources) {
  if (device.state != DeviceState::paused ||
      sources.settings.rules_for(device.id).mode != Mode::hand_back)
    return;
  const auto left = std::ranges::count_if(sources.held, [&](const HeldUnit& unit) {
    return unit.manifest || unit.ticket->device == device.id;
  });
  device.reason = left > 0
                      ? fmt::format("handing back: keep the machine on until a server has taken {}",
                                    count_of(left, "unit"))
                      : "handed back, and paused until you resume";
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
                      .notices = activity.notices,
                      .points_by_day = sources.history.points_by_day,
                      .host = sources.host,
                      .network = sources.directory.title,
                      .site_url = sources.directory.site_url,
                      .help_url = sources.directory.help_url,
                      .update = update_in(sources.directory)};
  if (!sources.active && !sources.settings.mistakes.empty())
    status.notices.push_back(sources.settings.mistakes.front().message);
  if (!status.data) status.data = DataUse::read(sources.folder).month(sources.settings.line, today);
  if (!status.disk) {
    status.disk = {.used = ClientFolder::space_used(sources.folder),
                   .cap = sources.settings.disk_cap};
  }
  for (const auto& [device, running] : activity.devices) {
    tell_how_far_handed_back(status.devices.emplace_back(device), sources);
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
                       .directory = *DirectoryFile(os::real_disk(), client.path).current(),
                       .host = client.host_key.public_key(),
                       .units = units,
                       .held = held,
                       .history = History(units, receipts).summary(),
                       .active = active,
                       .activity = activity.value_or(Activity())});
}

}  // namespace foldpost
