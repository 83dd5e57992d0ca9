#pragma once

// What a system and a state come to, with no context.

#include <openmm/State.h>
#include <openmm/System.h>
#include <cmath>
#include <optional>
#include "common/science/series_plan.hpp"
#include "common/science/state.hpp"

namespace foldpost::core {

/// In rising order.
std::vector<int> atoms_with_mass(const OpenMM::System& system);
double degrees_of_freedom(const OpenMM::System& system);
/// In kelvin.
double temperature_of(const OpenMM::System& system, const State& state);
double temperature_of(const std::vector<double>& masses, double freedom, const State& state);
std::vector<double> masses_of(const OpenMM::System& system);

/// Of `atom`, from a state's positions or velocities.
inline OpenMM::Vec3 vector_of(const std::vector<double>& numbers, std::size_t atom) {
  return {numbers[3 * atom], numbers[(3 * atom) + 1], numbers[(3 * atom) + 2]};
}
inline double length_of(const OpenMM::Vec3& vector) {
  return std::sqrt(vector.dot(vector));
}

/// The vectors a, b and c.
using Box = std::array<OpenMM::Vec3, 3>;
Box box_of(const OpenMM::State& state);
/// The sum of box vectors that comes nearest to `gap`.
OpenMM::Vec3 nearest_shift(const Box& box, const OpenMM::Vec3& gap);

struct Constraint {
  int first = 0;
  int second = 0;
  /// In nm.
  double length = 0;
};

/// Those that an integrator keeps: OpenMM ignores one between two particles with no mass.
std::vector<Constraint> constraints_of(const OpenMM::System& system);
/// The first whose length is off by more than `tolerance` of itself, beyond a float's rounding.
std::optional<Constraint> find_broken(const std::vector<Constraint>& constraints,
                                      const State& state, double tolerance);

/// The name of its class, such as "MonteCarloBarostat".
const std::string& type_of(const OpenMM::Force& force);
bool has_force(const OpenMM::System& system, std::string_view type_ending);

}  // namespace foldpost::core
