#include "core/devices/measurements.hpp"

#include <link.h>

#include "common/crypto/hash.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/engine/simulation.hpp"

namespace foldpost::core {
namespace {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        std::error_code no_file;
        if (const fs::path path = fs::canonical(library->dlpi_name, no_file); !no_file) {
          static_cast<std::vector<std::string>*>(list)->push_back(printable(path.native()));
        }
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace

Comparison compare_devices(const CompareJob& job) {
  const Device device = find_device(job.device);
  Simulation tested(load_model(job.inputs), device, device.properties(job.precision));
  tested.start({}, job.inputs);
  return ForceEvaluator(*tested.system(), find_device(job.baseline))
      .compare(tested.context().getState(kEvidence));
}

BareLoop time_bare_loop(const BareLoopJob& job) {
  const Device device = find_device(job.device);
  Simulation simulation(load_model(job.inputs, job.seed.value_or(fresh_seed())), device,
                        device.properties(job.precision, job.settings));
  simulation.start({}, job.inputs);
  if (const auto kelvin = job.draw_velocities_at) {
    simulation.context().setVelocitiesToTemperature(*kelvin, (simulation.seed() / 2) + 1);
  }
  simulation.compile_kernels();
  const double start_ps = simulation.context().getTime();
  const auto began = std::chrono::steady_clock::now();
  simulation.step(job.steps);
  simulation.wait_for_device();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
  const State end = capture_state(simulation.context());
  return {.ns_per_day = (end.time - start_ps) / 1000 * to_seconds(24h) / seconds.count(),
          .steps_per_second = static_cast<double>(job.steps) / seconds.count(),
          .end_state = sha256(encode_state(end)),
          .libraries = loaded_libraries()};
}

}  // namespace foldpost::core
