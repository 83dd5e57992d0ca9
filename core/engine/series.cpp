#include "core/engine/series.hpp"

#include <openmm/CustomCVForce.h>
#include <openmm/DrudeLangevinIntegrator.h>

#include "common/base/compress.hpp"
#include "core/engine/mechanics.hpp"

namespace foldpost::core {
namespace {

std::vector<const OpenMM::CustomCVForce*> forces_with_variables(const OpenMM::System& system) {
  std::vector<const OpenMM::CustomCVForce*> found;
  for (int index = 0; index < system.getNumForces(); ++index) {
    if (const auto* force = dynamic_cast<const OpenMM::CustomCVForce*>(&system.getForce(index)))
      found.push_back(force);
  }
  return found;
}

double potential_of(OpenMM::Context& context, int groups) {
  return context.getState(OpenMM::State::Energy, false, groups).getPotentialEnergy();
}

}  // namespace

SeriesPlan read_series_plan(const NamedFiles& inputs) {
  const auto plan = inputs.find(file_name::kSeriesPlan);
  if (plan == inputs.end()) return {};
  return decode<SeriesPlan>(
      decompress(os::read_file(plan->second, kMaxInputBytes), kMaxInputBytes));
}

std::vector<SeriesColumn> series_columns(const OpenMM::System& system,
                                         const std::vector<int>& energy_groups) {
  using enum SeriesColumn::Kind;
  std::vector<SeriesColumn> columns{{.heading = "potential_kj_mol", .kind = potential},
                                    {.heading = "kinetic_kj_mol", .kind = kinetic},
                                    {.heading = "temperature_k", .kind = temperature}};
  if (system.usesPeriodicBoundaryConditions()) columns.emplace_back("volume_nm3", volume);
  for (const int group : energy_groups)
    columns.emplace_back(fmt::format("group{}_kj_mol", group), energy);
  for (const auto* force : forces_with_variables(system)) {
    for (int index = 0; index < force->getNumCollectiveVariables(); ++index) {
      const std::string& type = type_of(force->getCollectiveVariable(index));
      columns.emplace_back("cv_" + force->getCollectiveVariableName(index),
                           type.contains("Nonbonded") || type.contains("GB") ? energy : variable);
    }
  }
  return columns;
}

SeriesSampler::SeriesSampler(const OpenMM::System& system, SeriesPlan plan, int groups)
    : plan_(std::move(plan)), groups_(groups), freedom_(degrees_of_freedom(system)) {}

std::vector<double> SeriesSampler::sample(OpenMM::Context& context) const {
  const OpenMM::State own = context.getState(OpenMM::State::Energy, false, groups_);
  auto* drude = dynamic_cast<OpenMM::DrudeLangevinIntegrator*>(&context.getIntegrator());
  std::vector row{own.getTime(), own.getPotentialEnergy(), own.getKineticEnergy(),
                  drude != nullptr ? drude->computeSystemTemperature()
                                   : 2 * own.getKineticEnergy() / (freedom_ * kGasConstant)};
  const double volume = own.getPeriodicBoxVolume();
  if (context.getSystem().usesPeriodicBoundaryConditions()) row.push_back(volume);
  for (const int group : plan_.energy_groups)
    row.push_back(potential_of(context, static_cast<int>(1U << static_cast<unsigned>(group))));
  for (const auto* force : forces_with_variables(context.getSystem())) {
    std::vector<double> values;
    force->getCollectiveVariableValues(context, values);
    row.append_range(values);
  }
  const double area = volume / box_of(own)[2][2];
  for (const ThermodynamicState& state : plan_.states) {
    const double potential = potential_in(state, context, own.getPotentialEnergy());
    row.push_back(reduced_potential(state, potential, volume, area));
  }
  return row;
}

double SeriesSampler::potential_in(const ThermodynamicState& state, OpenMM::Context& context,
                                   double own_potential) const {
  std::map<std::string, double> before;
  for (const auto& [name, value] : state.parameters) {
    if (context.getParameter(name) == value) continue;
    before[name] = context.getParameter(name);
    context.setParameter(name, value);
  }
  if (before.empty()) return own_potential;
  const double potential = potential_of(context, groups_);
  for (const auto& [name, value] : before) context.setParameter(name, value);
  // Atoms that overlap in another state give infinity less infinity.
  return std::isnan(potential) ? std::numeric_limits<double>::infinity() : potential;
}

double reduced_potential(const ThermodynamicState& state, double potential, double volume,
                         double area) {
  constexpr double kEnergyOfBarNm3 = 0.0602214076;
  const double work = (state.pressure * volume) - (state.surface_tension * area);
  return (potential + (kEnergyOfBarNm3 * work)) / (kGasConstant * state.temperature);
}

}  // namespace foldpost::core
