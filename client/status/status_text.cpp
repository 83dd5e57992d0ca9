#include "client/status/status_text.hpp"

#include <fmt/ranges.h>

#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

std::int64_t percent(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? std::clamp<std::int64_t>(part * 100 / whole, 0, 100) : 100;
}

std::string bar(std::int64_t part, std::int64_t whole) {
  constexpr std::int64_t kWidth = 20;
  return fmt::format("[{:-<{}}] ", std::string(percent(part, whole) * kWidth / 100, '#'), kWidth);
}

std::string progress_of(const UnitStatus& unit) {
  std::string text = fmt::format("{}% done", percent(unit.steps_done, unit.unit.steps));
  if (unit.time_left)
    text += fmt::format(", {} left",
                        describe(std::chrono::ceil<std::chrono::seconds>(*unit.time_left)));
  return text + fmt::format(", {:.4g} ns/day", unit.ns_per_day.value_or(0));
}

std::string progress_of(const TransferStatus& transfer) {
  return fmt::format("{} of {} {} {}", describe_bytes(transfer.bytes_done),
                     describe_bytes(transfer.bytes), transfer.upload ? "sent to" : "fetched from",
                     transfer.server);
}

std::string stage_of(const UnitStatus& unit) {
  const std::string note = unit.note ? fmt::format(" ({})", printable(*unit.note)) : "";
  switch (unit.stage) {
    case Stage::queued:
      return fmt::format("not running just now, {}% done",
                         percent(unit.steps_done, unit.unit.steps));
    case Stage::running:
      return "running, " + progress_of(unit);
    case Stage::waiting:
      return fmt::format("{}; kept until a server takes it",
                         unit.steps_done == unit.unit.steps ? "finished" : "being handed back");
    case Stage::credited:
      return fmt::format("{} from {}{}{}", count_of(unit.points.value_or(0), "point"),
                         unit.answered_by.value_or(""), note,
                         unit.whereabouts ? "; now " + *unit.whereabouts : "");
    case Stage::refused:
      return fmt::format("refused by {}{}", unit.answered_by.value_or(""), note);
  }
  std::unreachable();
}

const UnitStatus* unit_on(const DeviceStatus& device, const ClientStatus& status) {
  const auto found = std::ranges::find(status.units, device.ticket, &UnitStatus::ticket);
  return found != status.units.end() && found->stage == Stage::running ? &*found : nullptr;
}

void add_device(std::vector<std::string>& lines, const DeviceStatus& device, const UnitStatus* unit,
                bool bars) {
  const std::string names = names_of(device);
  const std::string state(name_of(device.state));
  const std::string reason = device.reason.value_or(state);
  if (device.advice) lines.push_back(fmt::format("{}: {}", names, *device.advice));
  if (unit == nullptr) {
    const bool says_it_all = reason.contains(state) || device.state == DeviceState::unused;
    lines.push_back(fmt::format("{}: {}{}", names, says_it_all ? "" : state + ": ", reason));
    return;
  }
  lines.push_back(
      fmt::format("{}: {}{}{}", names, unit->unit.describe(), device.reason ? ", " + reason : "",
                  device.temperature ? fmt::format(", {:.0f} \u00B0C", *device.temperature) : ""));
  lines.push_back("  " + (bars ? bar(unit->steps_done, unit->unit.steps) : "") +
                  progress_of(*unit));
  if (unit->expected_points) {
    lines.push_back(fmt::format("  Expect {}, and {} a day",
                                count_of(*unit->expected_points, "point"),
                                with_commas(unit->points_per_day.value_or(0))));
  }
  if (unit->cause) lines.push_back("  Cause: " + printable(*unit->cause));
  if (unit->description) lines.push_back("  " + printable(*unit->description, 2000));
}

std::string of_cap(std::int64_t used, std::optional<std::int64_t> cap) {
  return describe_bytes(used) + (cap ? " of " + describe_bytes(*cap) : "");
}

}  // namespace

std::string names_of(const DeviceStatus& device) {
  if (device.id == device.index) return device.id;
  return fmt::format("{} ({}, {})", device.id, device.name, device.index);
}

std::string status_text(const ClientStatus& status, bool bars) {
  std::vector<std::string> lines{
      fmt::format("{}, team {}: {} from {}", status.name, status.team,
                  count_of(status.points, "point"), count_of(status.receipts, "receipt")),
      status.active
          ? fmt::format("The client is running{}.", status.device ? " on " + *status.device : "")
          : "The client is not running: start it with 'foldpost-client run'."};
  lines.append_range(status.notices);
  if (status.update) lines.push_back(status.update->notice);
  if (!status.devices.empty()) lines.emplace_back();
  for (const DeviceStatus& device : status.devices)
    add_device(lines, device, unit_on(device, status), bars);
  for (const TransferStatus& transfer : status.transfers) {
    lines.push_back(fmt::format("{}: {}{}", transfer.unit,
                                bars ? bar(transfer.bytes_done, transfer.bytes) : "",
                                progress_of(transfer)));
  }
  lines.push_back(
      fmt::format("\nUnits: {} running, {} queued, {} waiting to be returned, {} refused",
                  status.running, status.queued, status.waiting, status.refused));
  for (const UnitStatus& unit : status.units) {
    lines.push_back(fmt::format("  {}: {}", unit.unit.describe(), stage_of(unit)));
  }
  lines.emplace_back();
  for (const ServerWait& wait : status.servers) {
    lines.push_back(fmt::format(
        "Last call to {}: {}{}", wait.server, wait.problem,
        wait.retry_in > Duration::zero() ? "; next try in " + describe(wait.retry_in) : ""));
  }
  if (const auto& data = status.data) {
    lines.push_back(fmt::format(
        "Data this month: {}, {}", of_cap(data->used, data->cap),
        data->cap_reached_on ? fmt::format("which lasts until about {}, and renews on {}",
                                           *data->cap_reached_on, data->renews_on)
                             : fmt::format("heading for {} by {}", describe_bytes(data->projected),
                                           data->renews_on)));
  }
  if (status.disk) lines.push_back("Disk: " + of_cap(status.disk->used, status.disk->cap));
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::vector<std::string> progress_lines(const ClientStatus& status) {
  std::vector<std::string> lines;
  for (const DeviceStatus& device : status.devices) {
    if (device.state == DeviceState::unused) continue;
    const UnitStatus* unit = unit_on(device, status);
    const std::string doing =
        unit != nullptr ? bar(unit->steps_done, unit->unit.steps) + progress_of(*unit) : "";
    lines.push_back(fmt::format("{:<9}{}{}{}", device.index, doing,
                                !doing.empty() && device.reason ? ", " : "",
                                device.reason.value_or("")));
  }
  for (const TransferStatus& transfer : status.transfers) {
    lines.push_back(fmt::format("{:<9}{}{}", transfer.upload ? "upload" : "download",
                                bar(transfer.bytes_done, transfer.bytes), progress_of(transfer)));
  }
  return lines;
}

}  // namespace foldpost
