#include "core/engine/devices.hpp"

#include <openmm/OpenMMException.h>
#include <openmm/Platform.h>
#include <unistd.h>

namespace foldpost::core {
namespace {

using OpenMM::Platform;

Device find_gpu(const GpuPlatform& kind, const std::string& id) {
  const auto cards = kind.cards();
  if (cards.empty()) throw Error("it finds no device");
  const auto card = std::ranges::find_if(cards, [&](const DeviceChoice& each) {
    return each.device.id == id || each.device.address == id || id == kind.prefix;
  });
  if (card == cards.end()) {
    throw Error("its devices are {}:0 to {}", kind.prefix, cards.back().device.id);
  }
  if (!card->usable) throw Error("{}", card->reason);
  Platform& platform = platform_named(kind.name);
  auto selector = platform.getDevices().at(card - cards.begin());
  std::erase_if(selector, [](const auto& each) { return !each.first.ends_with("Index"); });
  return {.info = card->device, .platform = &platform, .selector = selector};
}

}  // namespace

std::vector<DeviceChoice> GpuPlatform::cards() const {
  auto all = ask_driver();
  for (DeviceChoice& card : all)
    card.device.address = fmt::format("{}:{}", prefix, card.device.stable_id);
  return all;
}

bool Device::has_property(const std::string& name) const {
  return std::ranges::contains(platform->getPropertyNames(), name);
}

Properties Device::properties(const std::string& precision,
                              std::optional<GpuSettings> settings) const {
  auto all = selector;
  if (is_gpu()) all["Precision"] = precision;
  if (!settings) return all;
  for (const auto& [name, value] :
       {std::pair(kBlockingProperty, !settings->spin),
        std::pair(kNoPmeStreamProperty, !settings->pme_stream),
        std::pair(kRepeatProperty, settings->repeats.value_or(false))}) {
    if (has_property(name)) all[name] = fmt::to_string(value);
  }
  return all;
}

std::unique_ptr<OpenMM::Context> Device::make_context(const OpenMM::System& system,
                                                      OpenMM::Integrator& integrator,
                                                      const Properties& chosen) const {
  try {
    return std::make_unique<OpenMM::Context>(system, integrator, *platform, chosen);
  } catch (const OpenMM::OpenMMException& failure) {
    // Here OpenMM drops the driver's answer.
    if (!std::string_view(failure.what()).contains("CUDA device could not be loaded")) throw;
    const auto cause = why_no_cuda_context(std::stoi(selector.at("DeviceIndex")));
    if (!cause) throw;
    throw OpenMM::OpenMMException(fmt::format("{}: {}", failure.what(), *cause));
  }
}

std::string Device::engine(const std::string& precision) const {
  return fmt::format("OpenMM {}, {}{}", Platform::getOpenMMVersion(), platform->getName(),
                     is_gpu() ? ", " + precision : "");
}

DeviceInfo cpu_info() {
  return {.id = "cpu",
          .name = "CPU",
          .stable_id = "cpu",
          .address = "cpu",
          .memory_bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
}

Device find_device(const std::string& id) {
  if (id == "cpu") return {.info = cpu_info(), .platform = &platform_named("CPU")};
  if (id == "reference") {
    return {.info = {.id = id, .name = "Reference", .stable_id = id, .address = id},
            .platform = &platform_named("Reference")};
  }
  const auto* const kind =
      std::ranges::find(kGpuPlatforms, id.substr(0, id.find(':')), &GpuPlatform::prefix);
  if (kind == kGpuPlatforms.end()) {
    throw Error("'{}' is not a device: write cpu, cuda:0, hip:0 or opencl:0", printable(id, 40));
  }
  try {
    return find_gpu(*kind, id);
  } catch (const std::exception& cause) {
    throw Error("there is no device {} ({}: {}); check the GPU's driver, or use --device cpu", id,
                kind->name, cause.what());
  }
}

}  // namespace foldpost::core
