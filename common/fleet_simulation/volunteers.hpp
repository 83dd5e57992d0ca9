#pragma once

// How simulated hosts differ, and when they come and go. docs/developers/scheduling.md states these
// figures.

#include <optional>
#include <vector>

#include "common/base/time.hpp"
#include "common/crypto/random.hpp"

namespace foldpost::simulation {

inline constexpr std::int64_t kMaxHosts = 20'000;
inline constexpr Duration kBetweenUnits = 5s;
/// The others hand their unit back as they leave.
inline constexpr double kSilentDepartures = 0.2;
/// Of the silent ones. A new host takes its place; the rest go on from their checkpoint.
inline constexpr double kNeverReturn = 0.1;

struct Habits {
  /// In reference GPUs.
  double speed = 0;
  /// Empty for a host that is always on, but for an outage now and then.
  std::optional<Duration> daily_hours;
  Duration usual_start{};

  struct Spell {
    Duration from{};
    Duration until{};
  };
  /// Its next time online after `now`, both counted from the start of the simulation.
  Spell next_spell(Duration now, Random& random) const;
};

std::vector<Habits> make_fleet(std::int64_t hosts, Random& random);
/// The mean speed online.
double capacity_of(const std::vector<Habits>& fleet);

}  // namespace foldpost::simulation
