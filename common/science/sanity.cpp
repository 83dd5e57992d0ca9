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

void check_velocities(const std::vector<double>& velocities, const ResultLimits& limits) {
  const auto fastest =
      std::ranges::max_element(velocities, {}, [](double each) { return std::abs(each); });
  if (std::abs(*fastest) > limits.max_velocity) {
    throw BadInput("atom {} moves at {:.4g} nm/ps, over the limit of {:.4g}",
                   (fastest - velocities.begin()) / 3, std::abs(*fastest), limits.max_velocity);
  }
  const auto moving = std::ssize(velocities) - std::ranges::count(velocities, 0.0);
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
  if (state.atoms() != limits.atoms) {
    throw BadInput("the state has {} atoms, but the system has {}", state.atoms(), limits.atoms);
  }
  if (state.step != step) {
    throw BadInput("the state is at step {}, but should be at step {}", state.step, step);
  }
  require_finite("positions", state.positions);
  require_finite("velocities", state.velocities);
  require_finite("box", state.box);
  require_finite("time", std::views::single(state.time));
  require_finite("parameters", std::views::values(state.parameters));
  if (state.box[0] <= 0 || state.box[4] <= 0 || state.box[8] <= 0) {
    throw BadInput("the state's box has no volume");
  }
  check_velocities(state.velocities, limits);
}

}  // namespace foldpost
