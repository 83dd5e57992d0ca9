#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <vector>
#include "common/base/json.hpp"

namespace foldpost {

enum class Trouble : std::uint8_t {
  no_database,
  retired,
  no_room,
  drained,
  no_collector,
  clock,
  unchecked,
  damaged_file,
  one_copy,
  old_backup,
  hoarding,
  unsealed,
  unknown
};
BOOST_DESCRIBE_ENUM(Trouble, no_database, retired, no_room, drained, no_collector, clock, unchecked,
                    damaged_file, one_copy, old_backup, hoarding, unsealed)

/// Something that staff should act on. Its text may name paths and addresses, and its kind none.
struct Warning {
  Trouble kind = Trouble::unknown;
  std::string text;
};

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
  /// The kind of each warning. Release 0.2.0 sends none.
  std::vector<Trouble> troubles;

  void set_warnings(const std::vector<Warning>& all) {
    warnings.assign_range(all | std::views::transform(&Warning::text));
    troubles.assign_range(all | std::views::transform(&Warning::kind));
  }
  bool operator==(const Vitals&) const = default;
};

}  // namespace foldpost
