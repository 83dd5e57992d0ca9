#include "common/protocol/matching.hpp"

#include "common/base/quantities.hpp"

namespace foldpost {

bool can_compute(const DeviceTraits& device, std::string_view precision) {
  return !device.precisions || std::ranges::contains(*device.precisions, precision);
}

std::optional<std::string> why_too_large(const UnitNeeds& needs, const WorkRequest& request) {
  const auto excess = [](std::string_view cap, std::int64_t needed, std::int64_t room) {
    return fmt::format("its next unit could take {}, and {} leaves {}", describe_bytes(needed), cap,
                       describe_bytes(std::max<std::int64_t>(room, 0)));
  };
  if (request.max_transfer_bytes && needs.transfer_bytes > *request.max_transfer_bytes) {
    return excess("the data cap", needs.transfer_bytes, *request.max_transfer_bytes);
  }
  if (request.max_disk_bytes && needs.disk_bytes > *request.max_disk_bytes) {
    return excess("the disk or its cap", needs.disk_bytes, *request.max_disk_bytes);
  }
  return std::nullopt;
}

}  // namespace foldpost
