#pragma once

// The lossless binary state. docs/developers/formats.md has its grammar.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/os/file.hpp"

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

/// An encoded state, of which only the part in hand is in memory.
class StateReader {
 public:
  using TakeNumbers = std::function<void(std::span<const double>)>;

  /// Each throws as decode_state does. `bytes` must outlive this.
  StateReader(std::string_view bytes, std::int64_t max_atoms);
  /// A large state is unpacked into a file in `scratch`.
  StateReader(const os::ReadableFile& file, std::int64_t max_atoms, fs::path scratch);

  [[nodiscard]] std::int64_t atoms() const { return atoms_; }
  /// Without its positions, velocities and integrator.
  [[nodiscard]] const State& heading() const { return heading_; }
  void read_positions(const TakeNumbers& take) const { unpack(positions_, take); }
  void read_velocities(const TakeNumbers& take) const { unpack(velocities_, take); }
  [[nodiscard]] std::string read_integrator() const { return read_(integrator_); }

 private:
  struct Extent {
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };
  using Read = std::function<std::string(Extent)>;

  static Read reader_of(const os::ReadableFile& file);
  void read_layout(std::int64_t size, std::int64_t max_atoms);
  void unpack(Extent packed, const TakeNumbers& take) const;

  Read read_;
  std::optional<fs::path> scratch_;
  std::int64_t atoms_ = 0;
  State heading_;
  Extent positions_;
  Extent velocities_;
  Extent integrator_;
};

}  // namespace foldpost
