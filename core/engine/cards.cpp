#include "core/engine/cards.hpp"

#include <fmt/ranges.h>
#include <openmm/Platform.h>

#include <array>

#include "core/engine/plugins.hpp"
#include "core/engine/symbols.hpp"

namespace foldpost::core {
namespace {

constexpr auto kCudaDriver = "libcuda.so.1";
/// Mixed precision needs atomic additions of doubles, which came with Pascal.
constexpr int kLeastCapability = 60;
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

/// What the NVRTC that compiles our kernels asks of a machine.
struct CompilerNeeds {
  /// As the driver counts it: 12020 is 12.2.
  int cuda_version = 0;
  /// 61 is 6.1.
  int capability = 0;
};

CompilerNeeds compiler_needs() {
  void* const nvrtc = libraries_of("CUDA");
  int major = 0;
  int minor = 0;
  int count = 0;
  driver_function<int(int*, int*)>(nvrtc, "nvrtcVersion")(&major, &minor);
  driver_function<int(int*)>(nvrtc, "nvrtcGetNumSupportedArchs")(&count);
  std::vector<int> capabilities(count);
  driver_function<int(int*)>(nvrtc, "nvrtcGetSupportedArchs")(capabilities.data());
  return {.cuda_version = (1000 * major) + (10 * minor),
          .capability = std::max(capabilities.at(0), kLeastCapability)};
}

std::string version_text(int cuda_version) {
  return fmt::format("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
}

std::string capability_text(int capability) {
  return fmt::format("{}.{}", capability / 10, capability % 10);
}

class CudaDriver {
 public:
  CudaDriver() : library_(::dlopen(kCudaDriver, RTLD_LAZY | RTLD_GLOBAL)) {
    if (library_ == nullptr) throw Error("there is no NVIDIA driver (libcuda.so.1 is missing)");
    const int status = driver_function<int(unsigned)>(library_, "cuInit")(0);
    if (status == kNoDevice) throw Error("the NVIDIA driver finds no card");
    if (status != 0) {
      throw Error(
          "the NVIDIA driver does not start (error {}: {}); after an update it needs a reboot",
          status, cuda_error_text(status));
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
    const int capability =
        (10 * attribute(kCapabilityMajor, device)) + attribute(kCapabilityMinor, device);
    try {
      const CompilerNeeds needs = compiler_needs();
      if (capability < needs.capability) {
        throw Error("the card is too old (compute capability {}, and {} is needed)",
                    capability_text(capability), capability_text(needs.capability));
      }
      if (driver < needs.cuda_version) {
        throw Error("the driver is too old (it has CUDA {}, and {} is needed)",
                    version_text(driver), version_text(needs.cuda_version));
      }
      card.reason = fmt::format("driver for {}, compute capability {}", version_text(driver),
                                capability_text(capability));
    } catch (const Error& problem) {
      card.reason = problem.what();
      card.usable = false;
    }
    return card;
  }

  /// The driver's answer to a request for a context.
  [[nodiscard]] int try_context(int index) const {
    int device = 0;
    std::uintptr_t context = 0;
    driver_function<int(int*, int)>(library_, "cuDeviceGet")(&device, index);
    const int status = driver_function<int(std::uintptr_t*, unsigned, int)>(
        library_, "cuCtxCreate_v2")(&context, 0, device);
    if (status == 0) driver_function<int(std::uintptr_t)>(library_, "cuCtxDestroy_v2")(context);
    return status;
  }

 private:
  [[nodiscard]] int attribute(int which, int device) const {
    int value = 0;
    driver_function<int(int*, int, int)>(library_, "cuDeviceGetAttribute")(&value, which, device);
    return value;
  }

  void* library_;
};

/// It needs no cuInit().
std::string ask_about_error(const char* function, int error) {
  const char* text = nullptr;
  if (void* const library = ::dlopen(kCudaDriver, RTLD_LAZY | RTLD_NOLOAD)) {
    driver_function<int(int, const char**)>(library, function)(error, &text);
  }
  return text != nullptr ? text : "the driver has no words for it";
}

}  // namespace

std::string cuda_error_text(int error) {
  return ask_about_error("cuGetErrorString", error);
}

std::optional<std::string> why_no_cuda_context(int index) {
  const int error = CudaDriver().try_context(index);
  if (error == 0) return std::nullopt;
  return fmt::format("{} ({})", ask_about_error("cuGetErrorName", error), error);
}

std::vector<DeviceChoice> cuda_cards() {
  const CudaDriver driver;
  std::vector<DeviceChoice> cards(driver.number("cuDeviceGetCount"));
  for (int index = 0; DeviceChoice& card : cards) card = driver.card(index++);
  return cards;
}

std::vector<DeviceChoice> hip_cards() {
  std::vector<DeviceChoice> cards;
  void* const driver = libraries_of("HIP");
  for (auto& listed : platform_named("HIP").getDevices()) {
    const int index = std::stoi(listed.at("DeviceIndex"));
    const std::string pci = lower_case(ask_text(driver, "hipDeviceGetPCIBusId", index));
    cards.push_back({.device = {.id = fmt::format("hip:{}", cards.size()),
                                .name = printable(listed["DeviceName"]),
                                .stable_id = id_from_slot(pci),
                                .pci = pci,
                                .is_gpu = true,
                                .memory_bytes = ask_memory(driver, "hipDeviceTotalMem", index)},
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
