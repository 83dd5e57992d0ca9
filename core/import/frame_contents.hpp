#pragma once

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// The atoms in a run's frames.
struct FrameContents {
  std::vector<int> atoms;
  std::string pdb;
};

/// `context` is at the run's start. Throws BadInput.
FrameContents choose_frame_contents(const ImportJob& job, const OpenMM::Context& context,
                                    std::vector<std::string>& notes);

}  // namespace foldpost::core
