#include "admin/import/run_states.hpp"

#include <ranges>

#include "common/base/compress.hpp"
#include "common/science/series_plan.hpp"

namespace foldpost {
namespace {

/// Each costs an energy for every sample, so more must be asked for.
constexpr std::int64_t kMostStatesUnasked = 200;

/// The parameters of barostats and thermostats are not those of any energy.
ThermodynamicState state_of(const RunFacts& run) {
  ThermodynamicState state{.temperature = run.thermostat.value_or(run.temperature)};
  for (const auto& [name, value] : run.parameters) {
    if (name.ends_with("MonteCarloPressure")) {
      state.pressure = value;
    } else if (name.starts_with("MonteCarloPressure")) {
      state.pressure += value / 3;
    } else if (name.ends_with("MonteCarloSurfaceTension")) {
      state.surface_tension = value;
    } else if (!name.ends_with("MonteCarloTemperature") && !name.starts_with("Andersen")) {
      state.parameters[name] = value;
    }
  }
  return state;
}

/// Leaves only the parameters that differ between them.
void drop_shared_parameters(std::vector<ThermodynamicState>& states) {
  for (const auto& [name, value] : std::map(states.front().parameters)) {
    const auto has_it = [&](const ThermodynamicState& state) {
      return state.parameters.at(name) == value;
    };
    if (!std::ranges::all_of(states, has_it)) continue;
    for (ThermodynamicState& state : states) state.parameters.erase(name);
  }
}

std::optional<std::string> why_no_states(const std::vector<RunFacts>& runs, std::int64_t most) {
  for (const auto& [number, run] : std::views::enumerate(runs)) {
    if (run.forces_hash == runs.front().forces_hash) continue;
    return fmt::format(
        "the systems of run 0 and run {} differ in more than the values of their global "
        "parameters: "
        "make what differs a global parameter",
        number);
  }
  if (std::ssize(runs) <= most) return std::nullopt;
  return fmt::format("there are over {} runs{}", with_commas(most),
                     most < kMaxStates ? ": give --reduced-potentials on" : "");
}

}  // namespace

std::int64_t count_states(const std::vector<RunFacts>& runs, const std::optional<std::string>& wish,
                          RunImporter& importer) {
  if (wish == "off") return 0;
  if (wish == "on") {
    if (const auto reason = why_no_states(runs, kMaxStates))
      throw BadInput("there can be no reduced potentials, as {}", *reason);
    return std::ssize(runs);
  }
  if (wish)
    throw BadInput("--reduced-potentials is '{}', but must be on or off", printable(*wish, 40));
  const auto is_another_state = [&](const RunFacts& run) {
    return run.thermostat != runs.front().thermostat || run.parameters != runs.front().parameters;
  };
  if (std::ranges::none_of(runs, is_another_state)) return 0;
  const auto reason = why_no_states(runs, kMostStatesUnasked);
  if (reason)
    importer.say_once(fmt::format("There will be no reduced potentials, as {}.", *reason));
  return reason ? 0 : std::ssize(runs);
}

void plan_series(RunSpec& run, const ProjectSettings& settings, std::span<const RunFacts> states,
                 RunImporter& importer) {
  RunFacts& facts = run.facts;
  if (!settings.series_steps) {
    facts.series.clear();
    return;
  }
  SeriesPlan plan{.energy_groups = settings.energy_groups};
  if (!states.empty() && states.front().forces_hash == facts.forces_hash) {
    plan.states.assign_range(states | std::views::transform(state_of));
    facts.states = std::ssize(states);
    if (const auto own = std::ranges::find(plan.states, state_of(facts));
        own != plan.states.end() && !facts.has_two_temperatures)
      facts.own_state = own - plan.states.begin();
    // A run that is added later may differ in a parameter that all of the first share.
    if (facts.own_state) drop_shared_parameters(plan.states);
  }
  if (!states.empty() && !facts.own_state && !facts.has_two_temperatures) {
    importer.say_once(
        "A new run is in none of the project's first states. Earlier samples have no reduced "
        "potential "
        "in its state, so MBAR cannot use it.");
  }
  const double energies_in_step =
      static_cast<double>(plan.states.size() + plan.energy_groups.size()) /
      static_cast<double>(*settings.series_steps);
  facts.cost_atoms = std::min<std::int64_t>(
      std::llround(static_cast<double>(facts.costed_atoms()) * (1 + energies_in_step)),
      kMaxCostAtoms);
  if (!plan.states.empty() || !plan.energy_groups.empty())
    run.inputs.push_back(importer.keep_bytes(file_name::kSeriesPlan, compress(encode(plan))));
}

}  // namespace foldpost
