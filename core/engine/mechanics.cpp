#include "core/engine/mechanics.hpp"

#include <openmm/Force.h>
#include <openmm/serialization/SerializationProxy.h>

namespace foldpost::core {

std::vector<int> atoms_with_mass(const OpenMM::System& system) {
  std::vector<int> atoms;
  for (int atom = 0; atom < system.getNumParticles(); ++atom) {
    if (system.getParticleMass(atom) > 0) atoms.push_back(atom);
  }
  return atoms;
}

double degrees_of_freedom(const OpenMM::System& system) {
  const auto freedom = (3 * std::ssize(atoms_with_mass(system))) -
                       std::ssize(constraints_of(system)) -
                       (has_force(system, "CMMotionRemover") ? 3 : 0);
  return static_cast<double>(std::max<std::int64_t>(freedom, 1));
}

std::vector<double> masses_of(const OpenMM::System& system) {
  std::vector<double> masses(system.getNumParticles());
  for (int atom = 0; atom < system.getNumParticles(); ++atom)
    masses[atom] = system.getParticleMass(atom);
  return masses;
}

double temperature_of(const std::vector<double>& masses, double freedom, const State& state) {
  double twice_kinetic = 0;
  for (std::size_t atom = 0; atom < masses.size(); ++atom) {
    const OpenMM::Vec3 velocity = vector_of(state.velocities, atom);
    twice_kinetic += masses[atom] * velocity.dot(velocity);
  }
  return twice_kinetic / (freedom * kGasConstant);
}

double temperature_of(const OpenMM::System& system, const State& state) {
  return temperature_of(masses_of(system), degrees_of_freedom(system), state);
}

Box box_of(const OpenMM::State& state) {
  Box box;
  state.getPeriodicBoxVectors(box[0], box[1], box[2]);
  return box;
}

OpenMM::Vec3 nearest_shift(const Box& box, const OpenMM::Vec3& gap) {
  const auto& [a, b, c] = box;
  // In a skewed box, the nearest along c and b need not be the nearest of all.
  const int reach = b[0] != 0 || c[0] != 0 || c[1] != 0 ? 1 : 0;
  OpenMM::Vec3 best;
  for (int along_c = -reach; along_c <= reach; ++along_c) {
    for (int along_b = -reach; along_b <= reach; ++along_b) {
      OpenMM::Vec3 shift = c * (std::round(gap[2] / c[2]) + along_c);
      shift += b * (std::round((gap - shift)[1] / b[1]) + along_b);
      shift += a * std::round((gap - shift)[0] / a[0]);
      if ((gap - shift).dot(gap - shift) < (gap - best).dot(gap - best)) best = shift;
    }
  }
  return best;
}

std::vector<Constraint> constraints_of(const OpenMM::System& system) {
  std::vector<Constraint> kept;
  for (int index = 0; index < system.getNumConstraints(); ++index) {
    Constraint each;
    system.getConstraintParameters(index, each.first, each.second, each.length);
    if (system.getParticleMass(each.first) + system.getParticleMass(each.second) > 0)
      kept.push_back(each);
  }
  return kept;
}

std::optional<Constraint> find_broken(const std::vector<Constraint>& constraints,
                                      const State& state, double tolerance) {
  // Positions are not wrapped, and a GPU may hold them as floats.
  constexpr double kRounding = 1e-6;
  for (const Constraint& each : constraints) {
    const OpenMM::Vec3 first = vector_of(state.positions, each.first);
    const double length = length_of(first - vector_of(state.positions, each.second));
    if (std::abs(length - each.length) > (tolerance * each.length) + (kRounding * length_of(first)))
      return each;
  }
  return std::nullopt;
}

const std::string& type_of(const OpenMM::Force& force) {
  return OpenMM::SerializationProxy::getProxy(typeid(force)).getTypeName();
}

bool has_force(const OpenMM::System& system, std::string_view type_ending) {
  for (int index = 0; index < system.getNumForces(); ++index) {
    if (type_of(system.getForce(index)).ends_with(type_ending)) return true;
  }
  return false;
}

}  // namespace foldpost::core
