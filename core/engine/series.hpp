#pragma once

// The rows of a unit's series.

#include <openmm/Context.h>

#include "common/runner/jobs.hpp"
#include "common/science/series_plan.hpp"

namespace foldpost::core {

/// An empty one, if the inputs have none.
SeriesPlan read_series_plan(const NamedFiles& inputs);

struct SeriesColumn {
  enum class Kind : std::uint8_t { potential, kinetic, temperature, volume, energy, variable };

  std::string heading;
  Kind kind;
};

/// Those after the time, and before the reduced potentials.
std::vector<SeriesColumn> series_columns(const OpenMM::System& system,
                                         const std::vector<int>& energy_groups);

class SeriesSampler {
 public:
  /// `groups` are those that move the atoms.
  SeriesSampler(const OpenMM::System& system, SeriesPlan plan, int groups);

  /// The time, the columns and the reduced potentials. The context is left as it was.
  std::vector<double> sample(OpenMM::Context& context) const;

 private:
  double potential_in(const ThermodynamicState& state, OpenMM::Context& context,
                      double own_potential) const;

  SeriesPlan plan_;
  int groups_;
  double freedom_;
};

/// In units of kT. `potential` is in kJ/mol, `volume` in nm^3 and `area` in nm^2.
double reduced_potential(const ThermodynamicState& state, double potential, double volume,
                         double area);

}  // namespace foldpost::core
