#include "common/science/sanity.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace foldpost {
namespace {

void require_finite(std::string_view what, auto&& numbers) {
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
    throw BadInput("the state has a NaN or an infinity in its {}", what);
  }
}

/// Each `read` hands its numbers over, in one piece or many.
void check_parts(const State& heading, std::int64_t atoms, const auto& read_positions,
                 const auto& read_velocities, std::int64_t step, const ResultLimits& limits) {
  if (atoms != limits.atoms) {
    throw BadInput("the state has {} atoms, but the system has {}", atoms, limits.atoms);
  }
  if (heading.step != step) {
    throw BadInput("the state is at step {}, but should be at step {}", heading.step, step);
  }
  read_positions([](std::span<const double> positions) { require_finite("positions", positions); });
  double top_speed = 0;
  std::int64_t fastest = 0;
  std::int64_t seen = 0;
  std::int64_t moving = 0;
  read_velocities([&](std::span<const double> velocities) {
    require_finite("velocities", velocities);
    for (const double velocity : velocities) {
      if (std::abs(velocity) > top_speed) {
        top_speed = std::abs(velocity);
        fastest = seen / 3;
      }
      moving += velocity != 0 ? 1 : 0;
      ++seen;
    }
  });
  require_finite("box", heading.box);
  require_finite("time", std::views::single(heading.time));
  require_finite("parameters", std::views::values(heading.parameters));
  if (heading.box[0] <= 0 || heading.box[4] <= 0 || heading.box[8] <= 0) {
    throw BadInput("the state's box has no volume");
  }
  if (top_speed > limits.max_velocity) {
    throw BadInput("atom {} moves at {:.4g} nm/ps, over the limit of {:.4g}", fastest, top_speed,
                   limits.max_velocity);
  }
  if (2 * moving < 3 * limits.moving_atoms) {
    throw BadInput("over half of the velocities are exactly zero");
  }
}

}  // namespace

double max_energy_difference(double energy) {
  return std::max(10.0, 1e-4 * std::abs(energy));
}

void check_agreement(double force_rmse, double energy, double baseline_energy,
                     std::string_view baseline) {
  if (force_rmse > kMaxForceRmse) {
    throw Error(
        "its forces are {:.3g} kJ/mol/nm from the {} platform's (RMSE), over the limit of {}",
        force_rmse, baseline, kMaxForceRmse);
  }
  const double difference = std::abs(energy - baseline_energy);
  if (difference > max_energy_difference(baseline_energy)) {
    throw Error("its energy is {:.3g} kJ/mol from the {} platform's, over the limit of {:.3g}",
                difference, baseline, max_energy_difference(baseline_energy));
  }
}

void check_state(const State& state, std::int64_t step, const ResultLimits& limits) {
  check_parts(
      state, state.atoms(), [&](const auto& take) { take(state.positions); },
      [&](const auto& take) { take(state.velocities); }, step, limits);
}

void check_state(const StateReader& state, std::int64_t step, const ResultLimits& limits) {
  check_parts(
      state.heading(), state.atoms(), [&](const auto& take) { state.read_positions(take); },
      [&](const auto& take) { state.read_velocities(take); }, step, limits);
}

}  // namespace foldpost
