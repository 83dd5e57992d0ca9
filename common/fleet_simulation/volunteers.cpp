#include "common/fleet_simulation/volunteers.hpp"

#include <cmath>

#include "common/base/error.hpp"

namespace foldpost::simulation {
namespace {

constexpr double kSlowest = 0.1;
constexpr double kSpeedRange = 50;
constexpr double kPartTime = 0.6;
constexpr double kDaysSkipped = 0.15;
constexpr Duration kUsualUptime = 10 * 24h;
constexpr Duration kLongestOutage = 6h;

Duration times(Duration length, double factor) {
  return from_seconds(to_seconds(length) * factor);
}

double between(double low, double high, Random& random) {
  return std::uniform_real_distribution(low, high)(random);
}

}  // namespace

Habits::Spell Habits::next_spell(Duration now, Random& random) const {
  if (!daily_hours) {
    const Duration from = now == 0s ? now : now + times(kLongestOutage, between(0, 1, random));
    return {.from = from,
            .until = from + 1min + times(kUsualUptime, std::exponential_distribution(1.0)(random))};
  }
  const Duration length = times(*daily_hours, between(0.5, 1.5, random));
  for (Duration day = std::chrono::floor<std::chrono::days>(now) - 24h;; day += 24h) {
    const Duration usual = day + usual_start;
    // The first spell may be under way already.
    const bool is_past = now == 0s ? usual + length < 2h : usual < now + 1h;
    if (is_past || std::bernoulli_distribution(kDaysSkipped)(random)) continue;
    const Duration from = usual + times(1h, between(-1, 1, random));
    return {.from = std::max(from, now), .until = from + length};
  }
}

std::vector<Habits> make_fleet(std::int64_t hosts, Random& random) {
  require_between("the number of hosts", hosts, 1, kMaxHosts);
  std::vector<Habits> fleet;
  for (std::int64_t number = 0; number < hosts; ++number) {
    Habits host{.speed = kSlowest * std::pow(kSpeedRange, between(0, 1, random))};
    if (number < std::llround(kPartTime * static_cast<double>(hosts))) {
      host.daily_hours = times(1h, between(2, 12, random));
      // Evenings in nearby time zones, so that the fleet swells and shrinks each day.
      host.usual_start = times(1h, std::normal_distribution(42.0, 5.0)(random)) % 24h;
    }
    fleet.push_back(host);
  }
  return fleet;
}

double capacity_of(const std::vector<Habits>& fleet) {
  double capacity = 0;
  for (const Habits& host : fleet) {
    capacity += host.speed *
                (host.daily_hours
                     ? (1 - kDaysSkipped) * to_seconds(*host.daily_hours) / to_seconds(24h)
                     : to_seconds(kUsualUptime) / to_seconds(kUsualUptime + (kLongestOutage / 2)));
  }
  return capacity;
}

}  // namespace foldpost::simulation
