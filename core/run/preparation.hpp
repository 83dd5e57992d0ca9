#pragma once

#include "core/run/caller.hpp"
#include "core/run/checkpoint.hpp"
#include "core/tuning/tuned_simulation.hpp"

namespace foldpost::core {

/// A unit on its device, at its start or at its last checkpoint.
struct PreparedUnit {
  std::unique_ptr<TunedSimulation> simulation;
  Bookmark bookmark;
  /// Empty at its start.
  std::optional<State> resumed_from;
};

/// Makes no file in the unit's folder. If the job waits for its turn, this does all that the
/// device has room for, and then waits. Throws Error if it is stopped first.
PreparedUnit prepare_unit(const RunJob& job, const Device& device, const Caller& caller,
                          os::Disk& disk);

/// The last of a simulation's set-up, once it has its state. Every stretch and its replay begin
/// with this, so that the device has done the same. Gives the state, with kEvidence.
OpenMM::State warm_up(Simulation& simulation, const Unit& unit, const Device& device);

/// Throws BadInput unless they are finite.
Energies energies_of(const OpenMM::State& state, double start_potential);

}  // namespace foldpost::core
