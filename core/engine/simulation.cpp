#include "core/engine/simulation.hpp"

#include <openmm/CompoundIntegrator.h>
#include <openmm/CustomExternalForce.h>
#include <openmm/CustomIntegrator.h>
#include <openmm/QTBIntegrator.h>
#include <ranges>

#include "common/base/compress.hpp"
#include "common/crypto/random.hpp"
#include "core/engine/dropped_settings.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/mechanics.hpp"
#include "core/engine/openmm_state.hpp"

namespace foldpost::core {
namespace {

// OpenMM has no common setter for seeds, but its serializer gives every one this attribute. They
// all get the same value, because the GPU platforms refuse two.
void reseed(std::string& xml, int seed) {
  constexpr std::string_view kAttribute = " randomSeed=\"";
  for (auto at = xml.find(kAttribute); at != std::string::npos; at = xml.find(kAttribute, at)) {
    at += kAttribute.size();
    xml.replace(at, xml.find('"', at) - at, std::to_string(seed));
  }
}

template <class T>
std::unique_ptr<T> load(const fs::path& path, int seed) {
  std::string xml = decompress(os::read_file(path, kMaxInputBytes), kMaxInputBytes);
  reseed(xml, seed);
  return deserialize<T>(std::move(xml));
}

/// A GPU swaps like molecules as it sorts them, and our CUDA plugin, which is OpenMM 8.6.0's,
/// leaves a quantum thermal bath's noise behind. A force of zero with a parameter for each atom
/// makes all molecules unlike.
void keep_atoms_in_order(OpenMM::System& system) {
  auto force = std::make_unique<OpenMM::CustomExternalForce>("0");
  force->addPerParticleParameter("atom");
  for (int atom = 0; atom < system.getNumParticles(); ++atom)
    force->addParticle(atom, {1.0 * atom});
  system.addForce(force.release());
}

/// OpenMM shows these only to its own Context.
struct IntegratorInsides : OpenMM::Integrator {
  using Integrator::getVelocitiesForTemperature;
  using Integrator::getVelocityTimeOffset;
};

constexpr int kWholeState = OpenMM::State::Positions | OpenMM::State::Velocities |
                            OpenMM::State::Parameters | OpenMM::State::IntegratorParameters;

}  // namespace

int fresh_seed() {
  Random random = fresh_random();
  return std::uniform_int_distribution<int>(1)(random);
}

std::unique_ptr<OpenMM::System> load_system(const fs::path& path) {
  return load<OpenMM::System>(path, fresh_seed());
}

std::vector<int> read_frame_atoms(const NamedFiles& inputs, int atoms) {
  if (const auto list = inputs.find(file_name::kFrameAtoms); list != inputs.end()) {
    return decode<std::vector<int>>(
        decompress(os::read_file(list->second, kMaxInputBytes), kMaxInputBytes));
  }
  return std::views::iota(0, atoms) | std::ranges::to<std::vector>();
}

std::vector<std::pair<std::string, double>> globals_of(const OpenMM::Integrator& integrator) {
  std::vector<std::pair<std::string, double>> globals;
  const auto* custom = dynamic_cast<const OpenMM::CustomIntegrator*>(&integrator);
  for (int index = 0; custom != nullptr && index < custom->getNumGlobalVariables(); ++index) {
    globals.emplace_back(custom->getGlobalVariableName(index), custom->getGlobalVariable(index));
  }
  const auto* compound = dynamic_cast<const OpenMM::CompoundIntegrator*>(&integrator);
  for (int index = 0; compound != nullptr && index < compound->getNumIntegrators(); ++index) {
    for (const auto& [name, value] : globals_of(compound->getIntegrator(index)))
      globals.emplace_back(fmt::format("integrator{}_{}", index, name), value);
  }
  return globals;
}

void draw_velocities(OpenMM::Context& context, double kelvin, int groups, int seed) {
  constexpr double kConstraintTolerance = 1e-5;
  const OpenMM::Integrator& integrator = context.getIntegrator();
  const OpenMM::System& system = context.getSystem();
  auto velocities =
      (integrator.*&IntegratorInsides::getVelocitiesForTemperature)(system, kelvin, seed);
  // A leapfrog's velocities are half a step behind its positions.
  if (const double lag = (integrator.*&IntegratorInsides::getVelocityTimeOffset)(); lag != 0) {
    const OpenMM::State state = context.getState(OpenMM::State::Forces, false, groups);
    for (const int atom : atoms_with_mass(system))
      velocities[atom] -= state.getForces()[atom] * (lag / system.getParticleMass(atom));
  }
  context.setVelocities(velocities);
  context.applyVelocityConstraints(kConstraintTolerance);
}

Model load_model(const NamedFiles& inputs, int seed) {
  return {.system = load<OpenMM::System>(inputs.at(file_name::kSystem), seed),
          .integrator = load<OpenMM::Integrator>(inputs.at(file_name::kIntegrator), seed),
          .seed = seed};
}

bool has_hidden_memory(const OpenMM::Integrator& integrator) {
  return dynamic_cast<const OpenMM::QTBIntegrator*>(&integrator) != nullptr;
}

Simulation::Simulation(Model model, const Device& device, const Properties& properties)
    : model_(std::move(model)) {
  if (device.platform->getName() == "CUDA" &&
      dynamic_cast<OpenMM::QTBIntegrator*>(model_.integrator.get()) != nullptr) {
    keep_atoms_in_order(*model_.system);
  }
  context_ = device.make_context(*model_.system, *model_.integrator, properties);
}

void Simulation::start(const Unit& unit, const NamedFiles& inputs) {
  context_->setState(to_openmm(read_state(inputs.at(file_name::kState))));
  // Not the integrator's own seed, or its first noise would repeat these velocities.
  if (const auto kelvin = unit.draw_velocities_at)
    draw_velocities(*context_, *kelvin, groups_of(unit), std::max(seed() ^ 0x5555'5555, 1));
}

Simulation::Place Simulation::place() const {
  return {.state = context_->getState(kWholeState), .step_size = model_.integrator->getStepSize()};
}

void Simulation::go_to(const Place& place) {
  model_.integrator->setStepSize(place.step_size);
  context_->setState(place.state);
}

void Simulation::compile_kernels() {
  const Place before = place();
  context_->getState(OpenMM::State::Forces | OpenMM::State::Energy);
  step(1);
  go_to(before);
}

void Simulation::wait_for_device() {
  context_->getState(OpenMM::State::Velocities);
}

}  // namespace foldpost::core
