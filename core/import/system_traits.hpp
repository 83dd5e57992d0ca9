#pragma once

// What a system's XML tells of it, whatever forces it has.

#include "common/crypto/hash.hpp"
#include "core/import/xml_input.hpp"

namespace foldpost::core {

/// Equal for two systems whose energies differ only by their global parameters. `groups` are those
/// that are integrated.
Hash forces_hash(const XmlInput& system, int groups);

/// How many atoms of an ordinary system in water, with PME and a cutoff of 1 nm, take as long for a
/// step. `volume` is the box's, in nm^3, if it is periodic.
std::int64_t cost_atoms(const XmlInput& system, std::int64_t atoms, std::optional<double> volume,
                        int groups);

}  // namespace foldpost::core
