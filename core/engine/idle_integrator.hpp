#pragma once

#include <openmm/VerletIntegrator.h>

namespace foldpost::core {

/// For a context that only computes the forces of unrelated states, and takes no step.
class IdleIntegrator : public OpenMM::VerletIntegrator {
 public:
  IdleIntegrator() : VerletIntegrator(0.001) {}

 protected:
  /// The CPU platform lists neighbours a quarter beyond the cutoff, so that a list lasts for many
  /// steps. Here it serves once, and the margin would double the pairs, so this takes it away.
  void initialize(OpenMM::ContextImpl& made) override;
};

}  // namespace foldpost::core
