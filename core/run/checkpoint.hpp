#pragma once

#include <optional>

#include "common/os/disk.hpp"
#include "common/records/chain.hpp"
#include "common/science/state.hpp"

namespace foldpost::core {

/// What a unit needs, beside its state, to go on in another process or on another device.
struct Bookmark {
  /// How much of the frames file belongs to the steps done.
  std::int64_t frame_bytes = 0;
  /// In kJ/mol.
  double start_potential = 0;
  std::vector<std::int64_t> seeds;
  /// An earlier release's checkpoint lacks the rest. The largest at the unit's start, in kJ/mol/nm.
  std::optional<double> start_force;
  std::optional<Energies> energies;
  std::optional<std::string> engine;
  /// As `frame_bytes`, for the files that the unit has.
  std::optional<std::int64_t> globals_bytes;
  std::optional<std::int64_t> series_bytes;
  /// Empty unless every step so far is in it.
  std::optional<Chain> chain;

  /// Those three, by the names of their files.
  [[nodiscard]] std::map<std::string, std::int64_t> sizes() const;
  void set_sizes(const std::map<std::string, std::int64_t>& sizes);
};

struct Checkpoint {
  Bookmark bookmark;
  State state;
};

/// Keeps the one before as a fallback. The frames that it counts must be durable already.
void save_checkpoint(os::Disk& disk, const fs::path& folder, const Checkpoint& checkpoint);

/// The latest that is whole, and whose frames and rows are all there. The others are removed.
std::optional<Checkpoint> load_checkpoint(os::Disk& disk, const fs::path& folder);

/// Leaves the files of a result that ends there, but for those that the Recorder writes.
void write_result(os::Disk& disk, const fs::path& folder, const Checkpoint& checkpoint);

}  // namespace foldpost::core
