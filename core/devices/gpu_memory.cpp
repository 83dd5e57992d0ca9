#include "core/devices/gpu_memory.hpp"

#include "core/devices/nvml.hpp"

namespace foldpost::core {

bool has_room_for_another(const DeviceInfo& device, std::int64_t atoms) {
  // A generous guess, as the running simulation's neighbour list may yet grow.
  const std::int64_t needed = (768 * kMiB) + (2 * kKiB * atoms);
  const auto free = NvmlCard::find(device).and_then(&NvmlCard::free_bytes);
  // Where the driver does not say, the running one and the desktop may each take as much.
  return needed <= free.value_or(device.memory_bytes.value_or(0) / 3);
}

}  // namespace foldpost::core
