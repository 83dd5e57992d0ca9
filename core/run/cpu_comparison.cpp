#include "core/run/cpu_comparison.hpp"

#include <openmm/OpenMMException.h>
#include <spdlog/spdlog.h>

#include "common/os/clock.hpp"
#include "common/os/processors.hpp"
#include "core/engine/background.hpp"

namespace foldpost::core {
namespace {

constexpr int kRestAfterComparison = 9;
constexpr Duration kLookForStopEvery = 50ms;
constexpr Duration kPatienceOnStop = 3s;

}  // namespace

CpuComparison::CpuComparison(std::shared_ptr<const OpenMM::System> system, int groups)
    : groups_(groups),
      latest_(in_background([system = std::move(system), cpu = find_device("cpu")]() -> Outcome {
        os::lower_thread_priority();
        try {
          return {.evaluator = std::make_shared<ForceEvaluator>(*system, cpu)};
        } catch (const OpenMM::OpenMMException& failure) {
          spdlog::warn("the CPU cannot check this system's forces: {}", failure.what());
          return {};
        }
      })) {}

bool CpuComparison::is_due() const {
  return is_ready(latest_) && os::real_clock().steady() >= latest_.get().next_due;
}

void CpuComparison::confirm(std::shared_ptr<const OpenMM::State> evidence, Duration patience,
                            const std::stop_token& stop) {
  latest_ = in_background(
      [earlier = latest_, groups = groups_, evidence = std::move(evidence)]() mutable -> Outcome {
        os::lower_thread_priority();
        const auto evaluator = std::exchange(earlier, {}).get().evaluator;
        const Instant began = os::real_clock().steady();
        if (evaluator) evaluator->confirm(*std::exchange(evidence, nullptr), groups);
        const Instant now = os::real_clock().steady();
        return {.evaluator = evaluator, .next_due = now + (kRestAfterComparison * (now - began))};
      });
  for (Duration waited{}; !is_ready(latest_, kLookForStopEvery); waited += kLookForStopEvery) {
    if (stop.stop_requested() && waited >= kPatienceOnStop) return;
    if (waited >= patience) {
      spdlog::warn("the CPU has not checked the GPU's forces within {}; going on without",
                   describe(patience));
      return;
    }
  }
  latest_.get();
}

}  // namespace foldpost::core
