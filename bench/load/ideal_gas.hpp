#pragma once

#include "common/crypto/random.hpp"
#include "common/records/records.hpp"
#include "common/science/state.hpp"

namespace foldpost::bench {

struct GasResult {
  Manifest manifest;
  /// The bytes of the manifest's files, by name.
  std::map<std::string, std::string> files;
};

/// A unit of argon with no forces, whose atoms get new velocities and fly straight. It passes every
/// check with no engine. The project must have one frame a unit, of the first nine atoms.
GasResult fly(const Ticket& ticket, State state, Random& random);

}  // namespace foldpost::bench
