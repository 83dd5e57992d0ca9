#pragma once

#include <openmm/Context.h>

#include <memory>

#include "core/devices.hpp"

namespace foldpost::core {

/// A seed that OpenMM takes as given: it replaces 0 with one that we could not record.
int fresh_seed();

std::unique_ptr<OpenMM::System> load_system(const fs::path& path);
/// Those of a system with `atoms` that its frames hold, in rising order.
std::vector<int> read_frame_atoms(const NamedFiles& inputs, int atoms);
/// A custom integrator's global variables, by name and in its order. Any other has none.
std::vector<std::pair<std::string, double>> globals_of(const OpenMM::Integrator& integrator);

/// A run's system and integrator, ready to step on a device.
class Simulation {
 public:
  /// Everything random in it (integrator, barostat, thermostat) starts from `seed`.
  Simulation(const NamedFiles& inputs, const Device& device, const std::string& precision,
             int seed);

  OpenMM::Context& context() { return context_; }
  [[nodiscard]] const OpenMM::System& system() const { return *system_; }
  /// From the unit's starting state.
  void start(const Unit& unit, const NamedFiles& inputs);
  /// A GPU may still be at work when `step` returns.
  void wait_for_device();
  void step(std::int64_t steps) { integrator_->step(static_cast<int>(steps)); }

 private:
  std::unique_ptr<OpenMM::System> system_;
  std::unique_ptr<OpenMM::Integrator> integrator_;
  OpenMM::Context context_;
};

Comparison compare_devices(const CompareJob& job);
double time_bare_loop(const BareLoopJob& job);

}  // namespace foldpost::core
