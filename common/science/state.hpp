#pragma once

// The lossless binary state. docs/formats.md has its grammar.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace foldpost {

struct State {
  /// Counted from the start of the trajectory.
  std::int64_t step = 0;
  /// In ps.
  double time = 0;
  /// The vectors a, b and c, in nm.
  std::array<double, 9> box{};
  /// x, y and z of each atom in turn, in nm and in nm/ps.
  std::vector<double> positions;
  std::vector<double> velocities;
  /// The context's global parameters.
  std::map<std::string, double> parameters;
  /// The integrator's variables. Only the core looks inside.
  std::string integrator;

  [[nodiscard]] std::int64_t atoms() const { return std::ssize(positions) / 3; }
};

std::string encode_state(const State& state);
/// Throws BadInput if the bytes are not a state or, before unpacking, if it has over `max_atoms`.
State decode_state(std::string_view bytes, std::int64_t max_atoms);

}  // namespace foldpost
