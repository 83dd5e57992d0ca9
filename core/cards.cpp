#include "core/cards.hpp"

#include <fmt/ranges.h>
#include <openmm/Platform.h>

#include <array>

#include "core/plugins.hpp"
#include "core/symbols.hpp"

namespace foldpost::core {
namespace {

/// What NVRTC 13.0, which compiles the kernels, asks of the driver and of the card.
constexpr int kLeastDriver = 13'000;
constexpr std::pair kLeastCapability(7, 5);

constexpr int kNoDevice = 100;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

using TextQuery = int(char*, int, int);

std::string ask_text(void* library, const char* function, int device) {
  std::array<char, 256> text{};
  driver_function<TextQuery>(library, function)(text.data(), text.size() - 1, device);
  return printable(text.data());
}

std::optional<std::int64_t> ask_memory(void* library, const char* function, int device) {
  std::size_t bytes = 0;
  if (driver_function<int(std::size_t*, int)>(library, function)(&bytes, device) != 0)
    return std::nullopt;
  return bytes;
}

class CudaDriver {
 public:
  CudaDriver() : library_(::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL)) {
    if (library_ == nullptr) throw Error("there is no NVIDIA driver (libcuda.so.1 is missing)");
    const int status = driver_function<int(unsigned)>(library_, "cuInit")(0);
    if (status == kNoDevice) throw Error("the NVIDIA driver finds no card");
    if (status != 0) {
      throw Error("the NVIDIA driver does not start (error {}); after an update it needs a reboot",
                  status);
    }
  }

  [[nodiscard]] int number(const char* function) const {
    int value = 0;
    driver_function<int(int*)>(library_, function)(&value);
    return value;
  }

  [[nodiscard]] DeviceChoice card(int index) const {
    int device = 0;
    driver_function<int(int*, int)>(library_, "cuDeviceGet")(&device, index);
    std::array<char, 16> uuid{};
    driver_function<int(char*, int)>(library_, "cuDeviceGetUuid")(uuid.data(), device);
    DeviceChoice card{
        .device = {.id = fmt::format("cuda:{}", index),
                   .name = ask_text(library_, "cuDeviceGetName", device),
                   .stable_id = id_from_uuid({uuid.data(), uuid.size()}),
                   .pci = lower_case(ask_text(library_, "cuDeviceGetPCIBusId", device)),
                   .is_gpu = true,
                   .memory_bytes = ask_memory(library_, "cuDeviceTotalMem_v2", device)}};
    const int driver = number("cuDriverGetVersion");
    const std::pair capability(attribute(kCapabilityMajor, device),
                               attribute(kCapabilityMinor, device));
    const std::string version = fmt::format("{}.{}", driver / 1000, driver % 1000 / 10);
    const std::string level = fmt::format("{}.{}", capability.first, capability.second);
    try {
      if (capability < kLeastCapability) {
        throw Error("the card is too old (compute capability {}, and 7.5 is needed)", level);
      }
      if (driver < kLeastDriver) {
        throw Error("the driver is too old (it has CUDA {}, and 13.0 came with driver 580)",
                    version);
      }
      platform_named("CUDA");
      card.reason = fmt::format("driver for {}, compute capability {}", version, level);
    } catch (const Error& problem) {
      card.reason = problem.what();
      card.usable = false;
    }
    return card;
  }

 private:
  [[nodiscard]] int attribute(int which, int device) const {
    int value = 0;
    driver_function<int(int*, int, int)>(library_, "cuDeviceGetAttribute")(&value, which, device);
    return value;
  }

  void* library_;
};

}  // namespace

std::vector<DeviceChoice> cuda_cards() {
  const CudaDriver driver;
  std::vector<DeviceChoice> cards(driver.number("cuDeviceGetCount"));
  for (int index = 0; DeviceChoice& card : cards) card = driver.card(index++);
  return cards;
}

std::vector<DeviceChoice> hip_cards() {
  std::vector<DeviceChoice> cards;
  for (auto& listed : platform_named("HIP").getDevices()) {
    const int index = std::stoi(listed.at("DeviceIndex"));
    const std::string pci = lower_case(ask_text(RTLD_DEFAULT, "hipDeviceGetPCIBusId", index));
    cards.push_back(
        {.device = {.id = fmt::format("hip:{}", cards.size()),
                    .name = printable(listed["DeviceName"]),
                    .stable_id = id_from_slot(pci),
                    .pci = pci,
                    .is_gpu = true,
                    .memory_bytes = ask_memory(RTLD_DEFAULT, "hipDeviceTotalMem", index)},
         .reason = "its driver is installed"});
  }
  return cards;
}

std::string id_from_uuid(std::string_view bytes) {
  return "gpu-" + to_hex(bytes.substr(0, 4));
}

std::string id_from_slot(std::string_view pci) {
  if (pci.ends_with(".0")) pci.remove_suffix(2);
  return fmt::format("pci-{}", fmt::join(split(pci, ":."), "-"));
}

}  // namespace foldpost::core
