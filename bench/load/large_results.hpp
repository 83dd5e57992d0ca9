#pragma once

#include "common/os/file.hpp"

namespace foldpost::bench {

struct Flood {
  /// The folder of a work server. Its key signs the tickets.
  fs::path origin;
  std::string server;
  /// Sends the same bytes to a bare receiver that writes here, instead.
  std::optional<fs::path> bare;
  std::int64_t results = 0;
  std::int64_t at_once = 16;
  std::int64_t mib_each = 32;
  std::int64_t atoms = 89'709;
};

struct FloodFigures {
  std::int64_t bytes = 0;
  double seconds = 0;
};

/// Every file is different. They are hashed and signed before the clock starts.
FloodFigures send_large_results(const Flood& flood);

}  // namespace foldpost::bench
