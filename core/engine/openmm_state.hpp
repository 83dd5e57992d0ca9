#pragma once

// Between OpenMM's State and ours, losing nothing.

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"
#include "common/science/state.hpp"

namespace foldpost::core {

/// Positions are not wrapped into the box.
State capture_state(const OpenMM::Context& context);
/// `source` has positions, velocities and parameters, and `integrator` only the integrator's.
State from_openmm(const OpenMM::State& source, const OpenMM::State& integrator);
OpenMM::State to_openmm(const State& state);

/// The most that `state`, or any later state of its simulation, can take when encoded.
std::int64_t encoded_size_bound(const State& state);

State read_state(const std::string& path);

Done export_state(const ExportJob& job);

}  // namespace foldpost::core
