#include "core/devices/thermometer.hpp"

#include <sstream>

#include "core/devices/nvml.hpp"

namespace foldpost::core {
namespace {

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
  if (auto card = NvmlCard::find(device)) return std::bind_front(&NvmlCard::temperature, *card);
  return std::bind_front(kernel_reading, *device.pci);
}

}  // namespace foldpost::core
