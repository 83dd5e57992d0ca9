#pragma once

#include <optional>
#include <string>
#include <vector>
#include "common/base/json.hpp"

namespace foldpost {

/// What a server tells its peers of itself, so that any one of them can show the whole network.
struct Vitals {
  std::string version;
  std::int64_t schema = 0;
  std::int64_t directory_version = 0;
  /// Results that wait for a verdict or, on a collector, for their origin.
  std::int64_t backlog = 0;
  std::optional<Time> backlog_since;
  /// How long ago it last had every record of the peers that it reaches.
  Duration lag{};
  std::int64_t free_bytes = 0;
  /// Empty while the disk is not filling, or has been watched for under an hour.
  std::optional<double> days_until_full;
  bool drained = false;
  std::vector<std::string> warnings;

  bool operator==(const Vitals&) const = default;
};

}  // namespace foldpost
