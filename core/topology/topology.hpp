#pragma once

// The names of a system's atoms, as analysis programs want them.

#include <openmm/State.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost::core {

struct Residue {
  std::string name;
  std::string chain;
  std::string segment;
  std::int64_t number = 0;
  char insertion = ' ';
  /// Not of a polymer.
  bool is_hetero = true;

  bool operator==(const Residue&) const = default;
};

struct NamedAtom {
  std::string name;
  std::string element;
  Residue residue;
  bool ends_chain = false;
};

struct Topology {
  /// In the system's order.
  std::vector<NamedAtom> atoms;
  /// Those that readers do not infer from the residues' names. The lower atom is first.
  std::set<std::pair<int, int>> bonds;
};

// Both read the first model, and throw BadInput that names the file.
Topology read_pdb(const fs::path& path);
Topology read_mmcif(const fs::path& path);
/// Either, by its name. Throws BadInput unless it has as many atoms as the system.
Topology read_topology(const fs::path& path, int system_atoms);

/// A PDB file of `atoms`, which are in rising order. Numbers that outgrow their columns wrap round,
/// which is the one way that MDTraj and MDAnalysis both read.
std::string write_pdb(const Topology& topology, const std::vector<int>& atoms,
                      const OpenMM::State& state, bool has_box);
inline constexpr std::size_t kLongestPdbName = 4;

}  // namespace foldpost::core
