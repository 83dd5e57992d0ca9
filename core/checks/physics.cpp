#include <boost/math/special_functions/gamma.hpp>

#include "core/checks/evidence.hpp"

namespace foldpost::core {
namespace {

/// A GPU may hold a number as a float.
constexpr double kRounding = 1e-6;
constexpr double kMostVolumeChange = 10;
/// A minimized start halves its temperature, and a Drude system has cold particles too.
constexpr double kMostCooling = 4;
constexpr double kMostWarming = 2;
/// How often an honest temperature may fluctuate past either bound.
constexpr double kChanceOfAlarm = 1e-10;
/// Of the way that the atoms go in one step.
constexpr double kLeastMotion = 0.02;
constexpr std::size_t kAtomsToTellDrift = 10;

bool is_near(double one, double other) {
  return std::abs(one - other) <= kRounding * std::max(1.0, std::abs(other));
}

double volume_of(const State& state) {
  return state.box[0] * state.box[4] * state.box[8];
}

void check_box(const Evidence& result) {
  const auto& [job, system, facts, frame_atoms, start, end] = result;
  if (!has_force(system, "Barostat")) {
    if (!std::ranges::equal(end.box, start.box, is_near))
      throw BadInput("its box has changed, with no barostat");
    return;
  }
  const double growth = volume_of(end) / volume_of(start);
  if (growth > kMostVolumeChange || growth < 1 / kMostVolumeChange) {
    throw BadInput("its box has {:.3g} times the volume that it started with", growth);
  }
  if (!has_force(system, "MonteCarloBarostat")) return;
  // Many small rescalings round more than one does.
  constexpr double kShapeTolerance = 1e-3;
  const auto keeps_shape = [&](double now, double then) {
    return std::abs(now - (then * std::cbrt(growth))) <= kShapeTolerance * end.box[0];
  };
  if (!std::ranges::equal(end.box, start.box, keeps_shape))
    throw BadInput("its box has changed shape, with an isotropic barostat");
}

void check_parameters(const Evidence& result) {
  for (const auto& [name, value] : result.start.parameters) {
    if (const double now = result.end.parameters.at(name); !is_near(now, value)) {
      throw BadInput("its parameter {} has changed from {} to {}", name, value, now);
    }
  }
}

void check_constraints(const Evidence& result) {
  const auto& [job, system, facts, frame_atoms, start, end] = result;
  if (const auto broken = job.run.constraint_tolerance.and_then(
          [&](double tolerance) { return find_broken(facts.constraints, end, tolerance); })) {
    throw BadInput("the constraint between atoms {} and {} is broken", broken->first,
                   broken->second);
  }
  // A barostat scales frozen atoms with the rest.
  if (has_force(system, "Barostat") || job.run.custom_integrator.value_or(true)) return;
  for (int atom = 0; atom < system.getNumParticles(); ++atom) {
    if (facts.masses[atom] > 0 || system.isVirtualSite(atom)) continue;
    const OpenMM::Vec3 place = vector_of(start.positions, atom);
    if (length_of(vector_of(end.positions, atom) - place) >
        10 * kRounding * (1 + length_of(place))) {
      throw BadInput("the frozen atom {} has moved", atom);
    }
  }
}

void check_temperature(const Evidence& result) {
  const auto& [job, system, facts, frame_atoms, start, end] = result;
  const double freedom = facts.freedom;
  std::vector expected{job.run.temperature, job.unit.draw_velocities_at.value_or(
                                                temperature_of(facts.masses, freedom, start))};
  expected.append_range(job.run.other_temperatures);
  const auto [coldest, hottest] = std::ranges::minmax(expected);
  // A start that is not minimized turns its potential energy into heat.
  const double heat = 2 * std::max(0.0, job.energies.start_potential - job.energies.potential) /
                      (freedom * kGasConstant);
  // The kinetic energy has a gamma distribution, whose shape is half the degrees of freedom.
  const double shape = freedom / 2;
  const double low =
      coldest / kMostCooling * boost::math::gamma_p_inv(shape, kChanceOfAlarm) / shape;
  const double high =
      (hottest * kMostWarming * boost::math::gamma_q_inv(shape, kChanceOfAlarm) / shape) + heat;
  if (const double kelvin = temperature_of(facts.masses, freedom, end);
      kelvin < low || kelvin > high) {
    throw BadInput("its temperature is {:.4g} K, but must be from {:.4g} to {:.4g} K", kelvin, low,
                   high);
  }
}

void check_motion(const Evidence& result) {
  const auto& [job, system, facts, frame_atoms, start, end] = result;
  const std::vector<int>& atoms = facts.moving_atoms;
  const auto shift_of = [&](int atom) {
    return vector_of(end.positions, atom) - vector_of(start.positions, atom);
  };
  OpenMM::Vec3 drift;
  if (atoms.size() >= kAtomsToTellDrift) {
    for (const int atom : atoms) drift += shift_of(atom) / static_cast<double>(atoms.size());
  }
  double squared_shifts = 0;
  double squared_speeds = 0;
  for (const int atom : atoms) {
    const OpenMM::Vec3 shift = shift_of(atom) - drift;
    const OpenMM::Vec3 velocity = vector_of(end.velocities, atom);
    squared_shifts += shift.dot(shift);
    squared_speeds += velocity.dot(velocity);
  }
  const double step_size = (end.time - start.time) / static_cast<double>(job.steps);
  // Two or three particles in a well do come back to where they were.
  const double least = atoms.size() >= kAtomsToTellDrift ? kLeastMotion : kLeastMotion / 100;
  if (std::sqrt(squared_shifts) <= least * step_size * std::sqrt(squared_speeds)) {
    throw BadInput("its atoms are where they started");
  }
}

}  // namespace

void check_physics(const Evidence& result) {
  if (result.wants(Check::motion)) check_motion(result);
  // With no trial to go by, an unusual run of an earlier release might fail the rest honestly.
  const std::optional<bool>& is_custom = result.job.run.custom_integrator;
  if (!is_custom) return;
  if (result.wants(Check::box)) check_box(result);
  if (result.wants(Check::parameters) && !*is_custom) check_parameters(result);
  if (result.wants(Check::constraints)) check_constraints(result);
  if (result.wants(Check::temperature)) check_temperature(result);
}

}  // namespace foldpost::core
