#pragma once

#include <openmm/Context.h>

#include <memory>

#include "core/engine/devices.hpp"

namespace foldpost::core {

/// A seed that OpenMM takes as given: it replaces 0 with one that we could not record.
int fresh_seed();

std::unique_ptr<OpenMM::System> load_system(const fs::path& path);
/// Those of a system with `atoms` that its frames hold, in rising order.
std::vector<int> read_frame_atoms(const NamedFiles& inputs, int atoms);
/// A custom integrator's global variables, by name and in its order, or those of each in a compound
/// one. Any other has none.
std::vector<std::pair<std::string, double>> globals_of(const OpenMM::Integrator& integrator);
/// As OpenMM draws them, but with no kick from the forces outside `groups`.
void draw_velocities(OpenMM::Context& context, double kelvin, int groups, int seed = fresh_seed());

/// A run's system and integrator, on no device yet.
struct Model {
  std::shared_ptr<OpenMM::System> system;
  std::unique_ptr<OpenMM::Integrator> integrator;
  /// Everything random in it (integrator, barostat, thermostat) starts from this.
  int seed = 0;
};
Model load_model(const NamedFiles& inputs, int seed = fresh_seed());

/// Whether it has a memory that no state holds, and so cannot go on in another simulation.
bool has_hidden_memory(const OpenMM::Integrator& integrator);

/// A model that is ready to step on a device.
class Simulation {
 public:
  /// A point of a trajectory, from which any simulation of the same system can go on.
  struct Place {
    OpenMM::State state;
    /// Some integrators change it as they go.
    double step_size = 0;
  };

  Simulation(Model model, const Device& device, const Properties& properties);

  OpenMM::Context& context() { return *context_; }
  [[nodiscard]] std::shared_ptr<const OpenMM::System> system() const { return model_.system; }
  [[nodiscard]] int seed() const { return model_.seed; }
  /// From the unit's starting state. Any new velocities follow from the model's seed.
  void start(const Unit& unit, const NamedFiles& inputs);
  [[nodiscard]] Place place() const;
  void go_to(const Place& place);
  /// A GPU compiles most of them at their first use. The state stays as it is.
  void compile_kernels();
  /// A GPU may still be at work when `step` returns.
  void wait_for_device();
  void step(std::int64_t steps) { context_->getIntegrator().step(static_cast<int>(steps)); }

 private:
  Model model_;
  std::unique_ptr<OpenMM::Context> context_;
};

}  // namespace foldpost::core
