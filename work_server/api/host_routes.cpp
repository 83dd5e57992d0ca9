#include <fmt/ranges.h>

#include "common/budgets/report.hpp"
#include "common/server/journal/registers.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/issuing/drains.hpp"
#include "work_server/issuing/open_tickets.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kLeastDigits = 8;

/// `matches` are the devices of the hosts whose keys start as the request says.
PublicKey host_meant(const DrainRequest& request, const std::vector<DeviceReport>& matches) {
  const std::string given = printable(request.host, 80);
  if (request.host.size() < kLeastDigits) {
    throw BadInput("'{}' is too short: give {} digits or more of the host's key", given,
                   kLeastDigits);
  }
  if (matches.empty())
    throw BadInput("no host here has the key '{}': 'foldpost host list' shows them", given);
  std::set<std::string> devices;
  for (const DeviceReport& device : matches) {
    if (device.host != matches.front().host) {
      throw BadInput("the keys of several hosts start with {}: give more digits, from --json",
                     given);
    }
    devices.insert(device.device);
  }
  if (request.device && (request.device->empty() || !devices.contains(*request.device))) {
    throw BadInput("the host {} has no device '{}', but: {}", given, printable(*request.device, 80),
                   fmt::join(devices, ", "));
  }
  return matches.front().host;
}

/// A drain outlasts our memory of its host.
std::vector<DeviceReport> drained_but_forgotten(const auto& drained, const auto& known) {
  std::vector<DeviceReport> devices;
  for (const auto& [id, reason] : drained) {
    const auto next = known.lower_bound(id);
    const bool is_known = next != known.end() && next->first.first == id.first &&
                          (id.second.empty() || next->first.second == id.second);
    if (!is_known) devices.push_back({.host = id.first, .device = id.second});
  }
  return devices;
}

}  // namespace

HostList HostRoutes::list_hosts(Transaction& tx, const HostQuery& query) const {
  const Time now = clock.now();
  const auto drained = drains::all(tx, now);
  auto held = open_tickets::held_by_all(tx);
  auto flags = registers::all_flags(tx);
  std::vector<DeviceReport> devices;
  scheduler.with([&](Scheduler& locked) {
    const auto& known = locked.fleet.devices();
    for (const auto& [id, device] : known) {
      if (!device.record.donor || !flags[*device.record.donor].is_erased())
        devices.push_back(report_device(device, now));
    }
    devices.append_range(drained_but_forgotten(drained, known));
  });
  std::erase_if(devices, [&](const DeviceReport& device) {
    return (query.host && !device.host.hex().starts_with(lower_case(*query.host))) ||
           (query.name && lower_case(device.name) != lower_case(*query.name));
  });

  std::map<std::string, std::int64_t> versions;
  for (DeviceReport& device : devices) {
    if (device.seen_at != Time())
      ++versions[device.traits.version.value_or(fmt::format("{} or older", kLastUnnamedVersion))];
    device.tickets = held[device.host][device.device];
    device.reason = drains::why_hoarding(held[device.host], device.device, max_tickets_per_host);
    if (device.reason) device.state = HostState::hoarding;
    for (const std::string& name : {device.device, std::string()}) {
      const auto drain = drained.find({device.host, name});
      if (drain == drained.end()) continue;
      device.state = HostState::drained;
      device.reason = drain->second;
    }
  }
  std::ranges::sort(devices, std::greater(), [](const DeviceReport& device) {
    return std::pair(device.reason.has_value(), device.seen_at);
  });
  const auto total = std::ssize(devices);
  devices.resize(std::min(devices.size(), HostList::kMaxDevices));
  return {.devices = std::move(devices), .total = total, .versions = std::move(versions)};
}

Task<Response> HostRoutes::post_hosts(Request& request) const {
  staff.require_unlimited(request);
  const auto query = decode<HostQuery>(co_await request.read_body(kMaxMessageBytes));
  co_return co_await database.read(
      [&](Transaction& tx) { return json_response(list_hosts(tx, query)); });
}

Task<Response> HostRoutes::post_drain(Request& request) const {
  const StaffMember member = staff.require_unlimited(request);
  const auto drain = decode<DrainRequest>(co_await request.read_body(kMaxMessageBytes));
  if (drain.reason && printable(*drain.reason, DrainRequest::kMaxReasonBytes) != *drain.reason) {
    throw BadInput("the reason must be one line of UTF-8 text, of {} bytes at most",
                   DrainRequest::kMaxReasonBytes);
  }
  const auto its_devices = [&](Transaction& tx) { return list_hosts(tx, {.host = drain.host}); };
  const PublicKey host = host_meant(drain, (co_await database.read(its_devices)).devices);
  co_await steering.make(member, [&](Transaction& /*tx*/) -> Steering::Decision {
    return {.action = fmt::format("{} {} of the host {}", drain.drain ? "drained" : "resumed",
                                  drain.device.value_or("every device"), host),
            .change = {.drains = {DrainEdit(host, drain.device, drain.drain, drain.reason)}}};
  });
  co_return json_response(co_await database.read(its_devices));
}

void HostRoutes::add_to(Router& router) const {
  router.add("POST", route::kHosts, &HostRoutes::post_hosts, *this);
  router.add("POST", route::kDrains, &HostRoutes::post_drain, *this);
}

}  // namespace foldpost
