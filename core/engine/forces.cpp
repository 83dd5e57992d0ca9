#include "core/engine/forces.hpp"

#include <openmm/Force.h>
#include <openmm/Platform.h>

#include <cmath>

#include "common/science/sanity.hpp"
#include "core/engine/dropped_settings.hpp"
#include "core/engine/mechanics.hpp"

namespace foldpost::core {
namespace {

/// Constraints can take half a minute to set up. Barostats and thermostats reseed a generator that
/// OpenMM shares between contexts. None of them adds a force.
std::unique_ptr<OpenMM::System> forces_only(const OpenMM::System& system) {
  std::unique_ptr<OpenMM::System> copy = copy_of(system);
  for (int index = copy->getNumForces() - 1; index >= 0; --index) {
    const std::string& type = type_of(copy->getForce(index));
    if (type.ends_with("Barostat") || type.ends_with("Thermostat")) copy->removeForce(index);
  }
  while (copy->getNumConstraints() > 0) copy->removeConstraint(copy->getNumConstraints() - 1);
  return copy;
}

}  // namespace

double largest_force(const OpenMM::System& system, const OpenMM::State& state) {
  double largest = 0;
  const std::vector<OpenMM::Vec3>& forces = state.getForces();
  for (int atom = 0; atom < system.getNumParticles(); ++atom) {
    if (system.getParticleMass(atom) == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      const double force = std::abs(forces[atom][axis]);
      if (!std::isfinite(force)) throw BadInput("the force on atom {} is not finite", atom);
      largest = std::max(largest, force);
    }
  }
  return largest;
}

double force_limit(double max_velocity, double largest_at_start) {
  return std::max(kUsualMaxForce * std::max(max_velocity / kUsualMaxVelocity, 1.0),
                  2 * largest_at_start);
}

Comparison compare_forces(const OpenMM::System& system, const OpenMM::State& state,
                          const OpenMM::State& baseline) {
  double squares = 0;
  double components = 0;
  for (int atom = 0; atom < system.getNumParticles(); ++atom) {
    if (system.getParticleMass(atom) == 0) continue;
    const OpenMM::Vec3 difference = state.getForces()[atom] - baseline.getForces()[atom];
    squares += difference.dot(difference);
    components += 3;
  }
  return {.force_rmse = std::sqrt(squares / components),
          .energy = state.getPotentialEnergy(),
          .baseline_energy = baseline.getPotentialEnergy()};
}

ForceEvaluator::ForceEvaluator(const OpenMM::System& system, const Device& device)
    : system_(forces_only(system)),
      context_(*system_, integrator_, *device.platform,
               device.properties(device.usual_precision())) {}

OpenMM::State ForceEvaluator::evaluate(const OpenMM::State& state, int groups) {
  const Box box = box_of(state);
  context_.setPeriodicBoxVectors(box[0], box[1], box[2]);
  context_.setPositions(state.getPositions());
  for (const auto& [name, value] : state.getParameters()) {
    if (context_.getParameters().contains(name)) context_.setParameter(name, value);
  }
  return context_.getState(OpenMM::State::Forces | OpenMM::State::Energy, false, groups);
}

Comparison ForceEvaluator::compare(const OpenMM::State& state, int groups) {
  const Comparison found = compare_forces(*system_, state, evaluate(state, groups));
  if (!std::isfinite(found.force_rmse + found.energy)) {
    throw Error("its forces or its energy are not finite");
  }
  return found;
}

Comparison ForceEvaluator::confirm(const OpenMM::State& state, int groups) {
  const Comparison found = compare(state, groups);
  check_agreement(found.force_rmse, found.energy, found.baseline_energy,
                  context_.getPlatform().getName());
  return found;
}

}  // namespace foldpost::core
