#include "core/engine/idle_integrator.hpp"

#include <CpuPlatform.h>

#include "core/engine/plugins.hpp"
#include "core/engine/symbols.hpp"

namespace foldpost::core {

void IdleIntegrator::initialize(OpenMM::ContextImpl& made) {
  VerletIntegrator::initialize(made);
  if (made.getPlatform().getName() != "CPU") return;
  // No property sets the margin. The platform is a plugin, so its function is found by name.
  constexpr auto kGetPlatformData = "_ZN6OpenMM11CpuPlatform15getPlatformDataERNS_11ContextImplE";
  auto& data = driver_function<OpenMM::CpuPlatform::PlatformData&(OpenMM::ContextImpl&)>(
      libraries_of("CPU"), kGetPlatformData)(made);
  data.paddedCutoff = data.cutoff;
}

}  // namespace foldpost::core
