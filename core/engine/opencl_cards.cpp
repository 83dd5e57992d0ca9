#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <openmm/Platform.h>

#include <array>

#include "common/crypto/hash.hpp"
#include "core/engine/cards.hpp"
#include "core/engine/plugins.hpp"
#include "core/engine/symbols.hpp"

namespace foldpost::core {
namespace {

constexpr cl_uint kNvidia = 0x10DE;
constexpr cl_uint kMaxListed = 256;

cl_device_id device_at(const std::map<std::string, std::string>& listed) {
  std::array<cl_platform_id, kMaxListed> platforms{};
  std::array<cl_device_id, kMaxListed> devices{};
  driver_function<decltype(clGetPlatformIDs)>(RTLD_DEFAULT, "clGetPlatformIDs")(
      kMaxListed, platforms.data(), nullptr);
  driver_function<decltype(clGetDeviceIDs)>(RTLD_DEFAULT, "clGetDeviceIDs")(
      platforms.at(std::stoi(listed.at("OpenCLPlatformIndex"))), CL_DEVICE_TYPE_ALL, kMaxListed,
      devices.data(), nullptr);
  return devices.at(std::stoi(listed.at("DeviceIndex")));
}

template <class T>
std::optional<T> fact(cl_device_id device, cl_device_info which) {
  T value{};
  const auto ask = driver_function<decltype(clGetDeviceInfo)>(RTLD_DEFAULT, "clGetDeviceInfo");
  if (ask(device, which, sizeof value, &value, nullptr) != CL_SUCCESS) return std::nullopt;
  return value;
}

std::optional<std::string> slot_of(cl_device_id device) {
  constexpr auto kForm = "{:04x}:{:02x}:{:02x}.{:x}";
  if (const auto bus = fact<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR)) {
    return fmt::format(kForm, bus->pci_domain, bus->pci_bus, bus->pci_device, bus->pci_function);
  }
  // AMD's own answer ends with the bus, the device and the function.
  using Topology = std::array<std::uint8_t, 24>;
  if (const auto topology = fact<Topology>(device, CL_DEVICE_TOPOLOGY_AMD)) {
    return fmt::format(kForm, 0, (*topology)[21], (*topology)[22], (*topology)[23]);
  }
  return std::nullopt;
}

/// The same as CUDA or HIP would give the card, wherever the driver says enough.
std::optional<std::string> stable_id_of(cl_device_id device) {
  const auto uuid = fact<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
  if (uuid && fact<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kNvidia) {
    return id_from_uuid({uuid->data(), uuid->size()});
  }
  return slot_of(device).transform(id_from_slot);
}

}  // namespace

std::vector<DeviceChoice> opencl_cards() {
  std::vector<DeviceChoice> cards;
  std::map<std::string, int> namesakes;
  const auto all = platform_named("OpenCL").getDevices();
  // So that RTLD_DEFAULT finds the loader that the plugin has brought in.
  ::dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  for (auto listed : all) {
    auto* const device = device_at(listed);
    const std::string name = printable(listed["DeviceName"]);
    const auto by_name = fmt::format("opencl-{:.8}-{}", sha256(name).hex(), namesakes[name]++);
    const auto type = fact<cl_device_type>(device, CL_DEVICE_TYPE).value_or(0);
    const bool has_doubles =
        fact<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG).value_or(0) != 0;
    cards.push_back({.device = {.id = fmt::format("opencl:{}", cards.size()),
                                .name = name,
                                .stable_id = stable_id_of(device).value_or(by_name),
                                .pci = slot_of(device),
                                .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
                                .memory_bytes = fact<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                                .single_only = has_doubles ? std::nullopt : std::optional(true)},
                     .reason = has_doubles ? "through " + printable(listed["OpenCLPlatformName"])
                                           : "the card has no double precision, so it is used only "
                                             "if asked, for projects in single precision"});
  }
  return cards;
}

}  // namespace foldpost::core
