#pragma once

#include <openmm/Context.h>

#include <array>
#include <map>
#include <string>

#include "core/engine/cards.hpp"
#include "core/engine/plugins.hpp"

namespace foldpost::core {

struct GpuPlatform {
  std::string_view prefix;
  const char* name;
  std::vector<DeviceChoice> (*ask_driver)();

  /// With their addresses.
  [[nodiscard]] std::vector<DeviceChoice> cards() const;
};

/// Best first.
inline constexpr std::array<GpuPlatform, 3> kGpuPlatforms{
    {{.prefix = "cuda", .name = "CUDA", .ask_driver = cuda_cards},
     {.prefix = "hip", .name = "HIP", .ask_driver = hip_cards},
     {.prefix = "opencl", .name = "OpenCL", .ask_driver = opencl_cards}}};

using Properties = std::map<std::string, std::string>;
inline constexpr auto kBlockingProperty = "UseBlockingSync";
inline constexpr auto kNoPmeStreamProperty = "DisablePmeStream";
inline constexpr auto kRepeatProperty = "DeterministicForces";

struct Device {
  DeviceInfo info;
  OpenMM::Platform* platform = nullptr;
  /// What selects this device among its platform's.
  Properties selector;

  /// Whether it is on one of kGpuPlatforms.
  [[nodiscard]] bool is_gpu() const { return !selector.empty(); }
  [[nodiscard]] bool has_property(const std::string& name) const;
  /// With no settings, OpenMM's defaults stand.
  [[nodiscard]] Properties properties(const std::string& precision,
                                      std::optional<GpuSettings> settings = GpuSettings()) const;
  [[nodiscard]] std::unique_ptr<OpenMM::Context> make_context(const OpenMM::System& system,
                                                              OpenMM::Integrator& integrator,
                                                              const Properties& chosen) const;
  /// For work that has no project to name one.
  [[nodiscard]] std::string usual_precision() const {
    return info.single_only.value_or(false) ? "single" : "mixed";
  }
  /// "OpenMM 8.6.1, CUDA, mixed".
  [[nodiscard]] std::string engine(const std::string& precision) const;
};

DeviceInfo cpu_info();

/// By its id or its address. Throws Error that says why there is no such device. The first call
/// loads OpenMM's plugins, and XML with Drude or AMOEBA forces cannot be read before that.
Device find_device(const std::string& id);

}  // namespace foldpost::core
