#include "work_server/issuing/machines.hpp"

#include "common/records/donor.hpp"

namespace foldpost {
namespace {

MachineDevice view_for_donor(const Device& device, Time now) {
  const DeviceRecord& record = device.record;
  MachineDevice view{.host = record.host,
                     .device = record.device,
                     .traits = record.traits,
                     .seen_at = record.seen_at,
                     .is_online = device.is_online(now)};
  if (const Lease* unit = device.running; unit != nullptr && unit->is_live) {
    const ProjectSettings& project = unit->project->terms.settings;
    view.project = project.debug.value_or(false) ? kPublicDebugName : project.name;
    view.percent_done = 100 * unit->steps_reported / unit->steps;
  }
  return view;
}

}  // namespace

Task<Response> MachineRoute::post_query(Request& request) const {
  const auto query = co_await admission.read<MachineQuery>(request);
  const auto grant = Signed<HostGrant>::verify(query.message.grant);
  if (grant->host != request.caller())
    throw HttpError(Status::forbidden, "the donor's grant is for another host");
  MachineList list;
  scheduler.with([&](Scheduler& locked) {
    const auto all = locked.fleet.devices_of(grant.signer());
    std::vector<const Device*> latest(std::min(all.size(), MachineList::kMaxDevices));
    const auto seen_at = [](const Device* device) { return device->record.seen_at; };
    std::ranges::partial_sort_copy(all, latest, std::greater(), seen_at, seen_at);
    for (const Device* device : latest)
      list.devices.push_back(view_for_donor(*device, clock.now()));
  });
  co_return json_response(list);
}

void MachineRoute::add_to(Router& router) const {
  router.add("POST", route::kMachines, &MachineRoute::post_query, *this);
}

}  // namespace foldpost
