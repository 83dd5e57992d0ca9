#include "client/units/space_budget.hpp"

#include "common/base/quantities.hpp"

namespace foldpost {

std::optional<std::int64_t> SpaceBudget::transfer_room() const {
  const DataStatus month = network.month();
  if (!month.cap) return std::nullopt;
  std::int64_t room = *month.cap - month.used;
  for (const auto& [ticket, manifest] : units.held()) {
    room -= manifest ? with_overhead(total_size((*manifest)->files))
                     : unit_needs(cache.missing_bytes(*ticket), ticket->limits).transfer_bytes;
  }
  return room;
}

std::int64_t SpaceBudget::disk_room() const {
  const auto rules = settings.current();
  std::int64_t room = disk.free_bytes(folder) - rules->keep_free;
  if (rules->disk_cap) {
    room = std::min(room, *rules->disk_cap - ClientFolder::space_used(folder));
  }
  for (const auto& [ticket, manifest] : units.held()) {
    if (manifest) continue;
    const auto most = unit_needs(cache.missing_bytes(*ticket), ticket->limits).disk_bytes;
    room -= std::max<std::int64_t>(most - os::space_used(units.work_folder(ticket->id)), 0);
  }
  return room + cache.spare_bytes() + units.kept_bytes() + units.states_bytes();
}

void SpaceBudget::trim() const {
  const std::int64_t room = disk_room();
  if (units.kept_bytes() + units.states_bytes() > room) {
    for (const TicketId& id : units.with_states()) units.drop_states(id);
  }
  if (units.kept_bytes() > std::max<std::int64_t>(room, 0)) {
    for (const Parcel& result : units.kept()) {
      if (units.kept_bytes() > room) units.drop_kept(result.ticket->id);
    }
  }
  cache.trim(room - units.kept_bytes() - units.states_bytes());
}

bool SpaceBudget::may_spend_on_extras() const {
  return !network.why_closed() && transfer_room().value_or(1) > 0;
}

std::optional<std::string> SpaceBudget::why_no_room(const WorkRequest& wishes) const {
  constexpr std::int64_t kLeast = 128 * kKiB;
  if (wishes.max_transfer_bytes.value_or(kLeast) < kLeast) {
    return "the data cap leaves too little for another unit until " + network.month().renews_on;
  }
  if (wishes.max_disk_bytes.value_or(kLeast) >= kLeast) return std::nullopt;
  return fmt::format("disk_cap or keep_free leaves too little for another unit ({} used, {} free)",
                     describe_bytes(ClientFolder::space_used(folder)),
                     describe_bytes(disk.free_bytes(folder)));
}

}  // namespace foldpost
