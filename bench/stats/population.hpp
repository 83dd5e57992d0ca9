#pragma once

#include "common/os/file.hpp"

namespace foldpost::bench {

struct Population {
  std::int64_t donors = 0;
  std::int64_t teams = 0;
  std::int64_t receipts = 0;
  std::int64_t seed = 1;
};

/// Gives a stopped server four months of made-up volunteers. Teams go in as signed records.
/// Receipts go straight to the code that tallies them, so `foldpost audit` would rightly object.
void populate(const fs::path& server, const Population& size);

}  // namespace foldpost::bench
