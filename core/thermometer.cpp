#include "core/thermometer.hpp"

#include <sstream>

#include "core/symbols.hpp"

namespace foldpost::core {
namespace {

Thermometer nvidia_thermometer(const std::string& pci) {
  constexpr int kDieSensor = 0;
  void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* card = nullptr;
  if (library == nullptr || driver_function<int()>(library, "nvmlInit_v2")() != 0 ||
      driver_function<int(const char*, void**)>(library, "nvmlDeviceGetHandleByPciBusId_v2")(
          pci.c_str(), &card) != 0) {
    return {};
  }
  auto* const read =
      driver_function<int(void*, int, unsigned*)>(library, "nvmlDeviceGetTemperature");
  return [read, card]() -> std::optional<double> {
    unsigned degrees = 0;
    if (read(card, kDieSensor, &degrees) != 0) return std::nullopt;
    return degrees;
  };
}

std::optional<double> kernel_reading(const std::string& pci) {
  for (const fs::path& sensors : os::entries_of(fs::path("/sys/bus/pci/devices") / pci / "hwmon")) {
    // Intel's cards number theirs from 2.
    for (const auto* sensor : {"temp1_input", "temp2_input"}) {
      double thousandths = 0;
      if (std::istringstream(os::read_system_file(sensors / sensor)) >> thousandths) {
        return thousandths / 1000;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Thermometer thermometer_of(const DeviceInfo& device) {
  if (!device.pci) return [] { return std::nullopt; };
  if (auto nvidia = nvidia_thermometer(*device.pci)) return nvidia;
  return std::bind_front(kernel_reading, *device.pci);
}

}  // namespace foldpost::core
