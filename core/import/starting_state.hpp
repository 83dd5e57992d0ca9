#pragma once

// Where a run starts. A state would silently override the system's parameters and the integrator's
// variables, so that one state copied across lambda windows made them all the same.

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"
#include "common/science/state.hpp"

namespace foldpost::core {

/// A state as the job gives it. It may lack velocities, parameters and variables.
struct GivenState {
  /// For messages.
  std::string name;
  State state;
};

GivenState read_given_state(const ImportJob& job);

/// What messages call the other two files.
struct ModelNames {
  std::string system;
  std::string integrator;
};

/// Puts a fresh context at the run's start. Throws BadInput where the state disagrees with the
/// model and the job does not say which wins.
void load_start(const ImportJob& job, const GivenState& given, const ModelNames& model,
                OpenMM::Context& context, std::vector<std::string>& notes);

}  // namespace foldpost::core
