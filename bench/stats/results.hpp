#pragma once

#include "common/base/json.hpp"
#include "common/os/file.hpp"

namespace foldpost::bench {

struct Deliveries {
  std::int64_t receipts = 0;
  double seconds = 0;
  Time last_accepted_at;
};

struct Load {
  /// The folder of a work server that stays down. Its key signs the tickets.
  fs::path origin;
  std::string collector;
  std::string name;
  std::int64_t hosts = 1;
  /// Each host delivers one result, and goes on until this has passed.
  Duration length{};
};

/// Offers and uploads small results as fast as the collector takes them.
Deliveries deliver_results(const Load& load);

}  // namespace foldpost::bench
