#pragma once

// Between OpenMM's State and ours, losing nothing.

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"
#include "common/science/state.hpp"

namespace foldpost::core {

/// One of OpenMM's serialization nodes. Its numbers are already text that reads back exactly.
struct Tree {
  std::string name;
  std::map<std::string, std::string> properties;
  std::vector<Tree> children;
};

std::vector<double> flatten(std::span<const OpenMM::Vec3> vectors);
/// As a State of ours holds them. `state` has the integrator's parameters.
std::string integrator_variables(const OpenMM::State& state);
Tree variables_of(const State& state);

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
