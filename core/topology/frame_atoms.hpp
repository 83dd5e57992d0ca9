#pragma once

// Which atoms go into frames.

#include <openmm/Context.h>

#include "core/topology/topology.hpp"

namespace foldpost::core {

/// In rising order. `selection` has terms such as "solute", "chain A", "resname LIG", "5" and
/// "0-99", with commas. Throws BadInput if one of them picks nothing.
std::vector<int> select_atoms(const std::string& selection, const Topology& topology,
                              const OpenMM::Context& context);

/// "chain A: 35 residues, LEU 1 to PHE 35; chain B: 1 LIG, 2 ZN".
std::string describe_atoms(const std::vector<int>& atoms, const Topology& topology);

}  // namespace foldpost::core
