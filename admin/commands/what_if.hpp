#pragma once

#include "common/fleet_simulation/scenario.hpp"
#include "common/os/file.hpp"

namespace foldpost {

/// What `foldpost budget simulate` is asked.
struct WhatIf {
  fs::path trace;
  std::optional<fs::path> tree;
  std::optional<fs::path> server;
  std::int64_t hosts = 200;
  std::optional<std::int64_t> days;
  std::optional<double> load;
  std::int64_t seed = 1;
};

/// What it had to assume goes to standard error.
simulation::Figures play(const WhatIf& question);

}  // namespace foldpost
