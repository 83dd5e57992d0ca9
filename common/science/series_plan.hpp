#pragma once

// What a run's series has beyond its usual columns. docs/developers/formats.md has the rows.

#include <map>
#include <string>
#include <vector>

namespace foldpost {

/// In kJ/mol/K.
inline constexpr double kGasConstant = 0.00831446261815324;

/// What one run samples.
struct ThermodynamicState {
  /// In kelvin, bar and bar nm.
  double temperature = 0;
  double pressure = 0;
  double surface_tension = 0;
  /// The global parameters of the forces, where the runs differ in them.
  std::map<std::string, double> parameters;

  bool operator==(const ThermodynamicState&) const = default;
};

struct SeriesPlan {
  std::vector<int> energy_groups;
  std::vector<ThermodynamicState> states;
};

}  // namespace foldpost
