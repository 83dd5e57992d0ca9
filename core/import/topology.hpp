#pragma once

// Which atoms go into frames, and a PDB file that names them.

#include <openmm/Context.h>

#include <string>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost::core {

/// In rising order. `selection` is "all", "solute" (all but water and single atoms), or indices
/// separated by commas. Throws BadInput.
std::vector<int> select_atoms(const std::string& selection, const OpenMM::Context& context);

/// The scientist's PDB file, cut down to `atoms`. Throws BadInput if it is not of this system.
std::string cut_topology(const fs::path& pdb, const std::vector<int>& atoms, int system_atoms);

/// A PDB file made from masses and bonds alone.
std::string guess_topology(const OpenMM::Context& context, const std::vector<int>& atoms);

}  // namespace foldpost::core
