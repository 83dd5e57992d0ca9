#pragma once

#include <vector>
#include "common/base/json.hpp"

namespace foldpost {

struct DiskReading {
  Time at;
  std::int64_t free_bytes = 0;
};

/// The free space over the last three days, from which to say when the disk will be full.
struct DiskForecast {
  std::vector<DiskReading> readings;

  /// Keeps a reading every ten minutes, and says whether it kept this one.
  bool note(const DiskReading& reading);
  /// Until `room_bytes` are used up. Empty if the disk is not filling, or it is too soon to say.
  [[nodiscard]] std::optional<double> days_until_full(std::int64_t room_bytes) const;
};

}  // namespace foldpost
