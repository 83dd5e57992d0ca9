#include "core/topology/topology.hpp"

#include "common/base/text.hpp"

namespace foldpost::core {

Topology read_topology(const fs::path& path, int system_atoms) {
  Topology topology =
      path.filename().string().contains(".pdb") && !path.filename().string().contains(".pdbx")
          ? read_pdb(path)
          : read_mmcif(path);
  if (std::ssize(topology.atoms) != system_atoms) {
    throw BadInput("{} has {} but the system has {}: write both from the same simulation", path,
                   count_of(std::ssize(topology.atoms), "atom"), with_commas(system_atoms));
  }
  return topology;
}

}  // namespace foldpost::core
