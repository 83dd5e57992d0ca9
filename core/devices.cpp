#include "core/devices.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <openmm/Context.h>
#include <openmm/Platform.h>
#include <openmm/VerletIntegrator.h>

#include <array>

namespace foldpost::core {
namespace {

using OpenMM::Platform;

struct Kind {
  std::string_view prefix;
  const char* platform;
};

/// Best first.
constexpr std::array<Kind, 3> kGpuKinds{{{.prefix = "cuda", .platform = "CUDA"},
                                         {.prefix = "hip", .platform = "HIP"},
                                         {.prefix = "opencl", .platform = "OpenCL"}}};

// OpenMM's own default is a path on the machine that built it.
fs::path plugin_folder() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&Platform::getNumPlatforms), &library);
  return fs::path(library.dli_fname).parent_path() / "plugins";
}

Platform& platform_named(const std::string& name) {
  [[maybe_unused]] static const auto loaded = Platform::loadPluginsFromDirectory(plugin_folder());
  for (int index = 0; index < Platform::getNumPlatforms(); ++index) {
    if (Platform::getPlatform(index).getName() == name) return Platform::getPlatform(index);
  }
  const std::string plugin = fmt::format("libOpenMM{}.so: ", name);
  for (const std::string& failure : Platform::getPluginLoadFailures()) {
    if (const auto at = failure.find(plugin); at != std::string::npos) {
      throw Error("its plugin does not load ({})", failure.substr(at + plugin.size()));
    }
  }
  throw Error("its plugin is missing or finds no driver");
}

/// Never empty: throws with the reason instead.
std::vector<Device> gpus_of(const Kind& kind) {
  Platform& platform = platform_named(kind.platform);
  std::vector<Device> gpus;
  for (auto selector : platform.getDevices()) {
    const std::string name = selector["DeviceName"];
    std::erase_if(selector, [](const auto& each) { return !each.first.ends_with("Index"); });
    gpus.push_back({.info = {.id = fmt::format("{}:{}", kind.prefix, gpus.size()), .name = name},
                    .platform = &platform,
                    .selector = selector});
  }
  if (gpus.empty()) throw Error("it finds no device");
  return gpus;
}

/// A listed GPU may still lack mixed precision, or have a driver too old for our kernels.
void try_out(const Device& device) {
  OpenMM::System system;
  system.addParticle(1);
  OpenMM::VerletIntegrator integrator(0.001);
  OpenMM::Context context(system, integrator, *device.platform, device.properties("mixed"));
  context.setPositions({OpenMM::Vec3()});
  integrator.step(1);
}

}  // namespace

std::map<std::string, std::string> Device::properties(const std::string& precision) const {
  auto all = selector;
  if (is_gpu()) all["Precision"] = precision;
  // The default spins a CPU core while the GPU works.
  if (std::ranges::contains(platform->getPropertyNames(), "UseBlockingSync")) {
    all["UseBlockingSync"] = "true";
  }
  return all;
}

std::string Device::engine(const std::string& precision) const {
  return fmt::format("OpenMM {}, {}{}", Platform::getOpenMMVersion(), platform->getName(),
                     is_gpu() ? ", " + precision : "");
}

Device find_device(const std::string& id) {
  if (id == "cpu") return {.info = {.id = id, .name = "CPU"}, .platform = &platform_named("CPU")};
  if (id == "reference") {
    return {.info = {.id = id, .name = "Reference"}, .platform = &platform_named("Reference")};
  }
  const auto* const kind = std::ranges::find(kGpuKinds, id.substr(0, id.find(':')), &Kind::prefix);
  if (kind == kGpuKinds.end()) {
    throw Error("'{}' is not a device: write cpu, cuda:0, hip:0 or opencl:0", printable(id, 40));
  }
  try {
    const auto gpus = gpus_of(*kind);
    for (const Device& gpu : gpus) {
      if (gpu.info.id == id || id == kind->prefix) return gpu;
    }
    throw Error("its devices are {}:0 to {}", kind->prefix, gpus.back().info.id);
  } catch (const std::exception& cause) {
    throw Error("there is no device {} ({}: {}); check the GPU's driver, or use --device cpu", id,
                kind->platform, cause.what());
  }
}

DeviceChoice choose_device(const DeviceJob& job) {
  if (job.device) {
    const Device device = find_device(*job.device);
    try_out(device);
    return {.device = device.info, .reason = "it was asked for"};
  }
  std::vector<std::string> reasons;
  for (const Kind& kind : kGpuKinds) {
    try {
      const Device gpu = gpus_of(kind).front();
      try_out(gpu);
      reasons.push_back(fmt::format("{} works, in mixed precision", kind.platform));
      return {.device = gpu.info, .reason = fmt::format("{}", fmt::join(reasons, "; "))};
    } catch (const std::exception& cause) {
      reasons.push_back(fmt::format("{}: {}", kind.platform, cause.what()));
    }
  }
  return {.device = find_device("cpu").info,
          .reason = fmt::format("no GPU can be used. {}", fmt::join(reasons, "; "))};
}

}  // namespace foldpost::core
