#pragma once

// Judging the forces that a device computes. Only particles with mass count.

#include <openmm/Context.h>

#include <memory>

#include "core/engine/devices.hpp"
#include "core/engine/idle_integrator.hpp"

namespace foldpost::core {

inline constexpr int kAllGroups = -1;

/// The force groups that move the unit's atoms. The others only measure.
inline int groups_of(const Unit& unit) {
  return static_cast<int>(unit.force_groups.value_or(kAllGroups));
}

/// In kJ/mol/nm: the largest component. Throws BadInput if one is not finite.
double largest_force(const OpenMM::System& system, const OpenMM::State& state);

/// A project that allows faster atoms has stronger forces, and a start may not be minimized.
double force_limit(double max_velocity, double largest_at_start);

/// Both states have forces and energy.
Comparison compare_forces(const OpenMM::System& system, const OpenMM::State& state,
                          const OpenMM::State& baseline);

/// A second platform's opinion of a system's states.
class ForceEvaluator {
 public:
  ForceEvaluator(const OpenMM::System& system, const Device& device);

  /// The forces and the energy at the positions, box and parameters of `state`.
  OpenMM::State evaluate(const OpenMM::State& state, int groups = kAllGroups);
  /// It is where the latest evaluation left it.
  OpenMM::Context& context() { return context_; }
  /// `state` has positions, parameters, forces and energy.
  Comparison compare(const OpenMM::State& state, int groups = kAllGroups);
  /// Throws Error unless the two agree.
  Comparison confirm(const OpenMM::State& state, int groups = kAllGroups);

 private:
  std::unique_ptr<OpenMM::System> system_;
  IdleIntegrator integrator_;
  OpenMM::Context context_;
};

/// What a ForceEvaluator needs of a state.
inline constexpr int kEvidence = OpenMM::State::Positions | OpenMM::State::Parameters |
                                 OpenMM::State::Forces | OpenMM::State::Energy;

}  // namespace foldpost::core
