#include "client/room.hpp"

#include "common/base/quantities.hpp"

namespace foldpost {

std::optional<std::int64_t> transfer_room(const Host& host) {
  const DataStatus month = host.line.month();
  if (!month.cap) return std::nullopt;
  std::int64_t room = *month.cap - month.used;
  for (const auto& [ticket, manifest] : host.units.held()) {
    room -= manifest ? with_overhead(total_size((*manifest)->files))
                     : unit_needs(host.cache.missing_bytes(*ticket), ticket->limits).transfer_bytes;
  }
  return room;
}

std::int64_t disk_room(const Host& host) {
  const auto settings = host.settings.current();
  std::int64_t room = host.disk.free_bytes(host.folder.path) - settings->keep_free;
  if (settings->disk_cap) {
    room = std::min(room, *settings->disk_cap - os::space_used(host.folder.path));
  }
  for (const auto& [ticket, manifest] : host.units.held()) {
    if (manifest) continue;
    const auto most = unit_needs(host.cache.missing_bytes(*ticket), ticket->limits).disk_bytes;
    room -= std::max<std::int64_t>(most - os::space_used(host.units.work_folder(ticket->id)), 0);
  }
  return room + host.cache.spare_bytes();
}

bool may_spend_on_extras(const Host& host) {
  return !host.line.why_closed() && transfer_room(host).value_or(1) > 0;
}

std::optional<std::string> why_no_room(const Host& host, const WorkRequest& wishes) {
  constexpr std::int64_t kLeast = 128 * kKiB;
  if (wishes.max_transfer_bytes.value_or(kLeast) < kLeast) {
    return "the data cap leaves too little for another unit until " + host.line.month().renews_on;
  }
  if (wishes.max_disk_bytes.value_or(kLeast) >= kLeast) return std::nullopt;
  return fmt::format("disk_cap or keep_free leaves too little for another unit ({} used, {} free)",
                     describe_bytes(os::space_used(host.folder.path)),
                     describe_bytes(host.disk.free_bytes(host.folder.path)));
}

}  // namespace foldpost
