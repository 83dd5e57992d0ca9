#pragma once

#include <openmm/Context.h>

#include <map>

#include "core/topology/topology.hpp"

namespace foldpost::core {

/// What masses and bonds alone tell of a system's atoms.
class Chemistry {
 public:
  explicit Chemistry(const OpenMM::System& system);

  [[nodiscard]] const std::set<std::pair<int, int>>& bonds() const { return bonds_; }
  /// "EP", an extra point, for a particle too light to be an atom.
  [[nodiscard]] std::string_view element(int atom) const;
  [[nodiscard]] bool is_water(const std::vector<int>& molecule) const;

 private:
  [[nodiscard]] bool is_hydrogen(int atom) const;
  void add_bond(std::pair<int, int> ends);

  const OpenMM::System& system_;
  std::optional<double> heavy_hydrogen_;
  std::set<std::pair<int, int>> bonds_;
  std::map<int, double> lent_mass_;
};

/// Its residues are HOH and UNK, in no chain.
Topology guess_topology(const OpenMM::Context& context);

}  // namespace foldpost::core
