#include "core/devices/nvml.hpp"

#include "core/engine/symbols.hpp"

namespace foldpost::core {

std::optional<NvmlCard> NvmlCard::find(const DeviceInfo& device) {
  if (!device.pci) return std::nullopt;
  NvmlCard found;
  found.library_ = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (found.library_ == nullptr || driver_function<int()>(found.library_, "nvmlInit_v2")() != 0 ||
      driver_function<int(const char*, void**)>(found.library_, "nvmlDeviceGetHandleByPciBusId_v2")(
          device.pci->c_str(), &found.card_) != 0) {
    return std::nullopt;
  }
  return found;
}

std::optional<double> NvmlCard::temperature() const {
  constexpr int kDieSensor = 0;
  auto* const read =
      driver_function<int(void*, int, unsigned*)>(library_, "nvmlDeviceGetTemperature");
  unsigned degrees = 0;
  if (read(card_, kDieSensor, &degrees) != 0) return std::nullopt;
  return degrees;
}

std::optional<std::int64_t> NvmlCard::free_bytes() const {
  struct Memory {
    std::int64_t total;
    std::int64_t free;
    std::int64_t used;
  };
  auto* const read = driver_function<int(void*, Memory*)>(library_, "nvmlDeviceGetMemoryInfo");
  Memory memory{};
  if (read(card_, &memory) != 0) return std::nullopt;
  return memory.free;
}

}  // namespace foldpost::core
