#include "core/import/system_traits.hpp"

#include <charconv>
#include <cmath>
#include <numbers>

#include "common/protocol/project.hpp"

namespace foldpost::core {
namespace {

/// In atoms for each nm^3.
constexpr double kUsualDensity = 100;
/// The parts of an ordinary step that go on pairs of atoms, on PME, and on all else. PME's is
/// between what it takes on a CPU, which is about a tenth, and on a GPU.
constexpr double kShareOfPairs = 0.45;
constexpr double kShareOfPme = 0.2;
constexpr double kShareOfRest = 0.35;

std::string_view type_attribute(pugi::xml_node element) {
  return element.attribute("type").value();
}

/// Writers differ in how they spell a number.
std::string plain_value(std::string_view text) {
  double number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  return fault == std::errc() && end == text.end() ? fmt::to_string(number) : std::string(text);
}

void spell_out(pugi::xml_node element, std::string& text) {
  constexpr std::array<std::string_view, 11> kLeftOut{
      "openmmVersion", "name", "alpha", "nx",   "ny",        "nz",
      "ljAlpha",       "ljnx", "ljny",  "ljnz", "randomSeed"};
  const std::string_view type = type_attribute(element);
  if (type.ends_with("Barostat") || type.ends_with("Thermostat") ||
      std::string_view(element.name()) == "PeriodicBoxVectors")
    return;
  const bool is_parameter = std::string_view(element.parent().name()) == "GlobalParameters";
  text += fmt::format("<{}", element.name());
  for (const pugi::xml_attribute attribute : element.attributes()) {
    const std::string_view name = attribute.name();
    const bool is_left_out =
        is_parameter ? name == "default" : !type.empty() && std::ranges::contains(kLeftOut, name);
    if (!is_left_out) text += fmt::format(" {}={}", name, plain_value(attribute.value()));
  }
  for (const pugi::xml_node child : element.children()) spell_out(child, text);
  text += '>';
}

/// Against a pair of a NonbondedForce.
double cost_of_pair(std::string_view type) {
  static const std::map<std::string_view, double> costs{
      {"NonbondedForce", 1},         {"CustomNonbondedForce", 1},  {"GBSAOBCForce", 2.5},
      {"CustomGBForce", 5},          {"AmoebaVdwForce", 2},        {"GayBerneForce", 10},
      {"ConstantPotentialForce", 2}, {"AmoebaMultipoleForce", 60}, {"HippoNonbondedForce", 60}};
  const auto found = costs.find(type);
  return found == costs.end() ? 0 : found->second;
}

double neighbours_within(double cutoff, double density) {
  return 4 * std::numbers::pi / 3 * std::pow(cutoff, 3) * density;
}

/// For each atom, as a part of an ordinary step. The forces inside it count too.
double cost_of_force(pugi::xml_node force, double atoms, std::optional<double> volume) {
  constexpr int kEwald = 3;
  constexpr int kLjPme = 5;
  const std::string_view type = type_attribute(force);
  const int method = force.attribute("method").as_int(force.attribute("nonbondedMethod").as_int());
  const double cutoff =
      force.attribute("cutoff").as_double(force.attribute("cutoffDistance").as_double(1));
  const double density = volume ? atoms / *volume : kUsualDensity;
  const double neighbours =
      method == 0 ? atoms : std::min(atoms, neighbours_within(cutoff, density));
  double cost = 0;
  // Groups are for the few atoms of a ligand.
  if (force.child("InteractionGroups").first_child().empty())
    cost += kShareOfPairs * cost_of_pair(type) * neighbours / neighbours_within(1, kUsualDensity);
  if (type == "NonbondedForce" && method >= kEwald) {
    const double grid = kUsualDensity / density / std::pow(cutoff, 3);
    cost += kShareOfPme * (1 + grid) / 2 * (method == kLjPme ? 2 : 1);
  }
  for (const auto& inner : force.select_nodes("./*/*/*[@type] | ./*/*[@type]"))
    cost += cost_of_force(inner.node(), atoms, volume) * (type == "ATMForce" ? 2 : 1);
  return cost;
}

}  // namespace

Hash forces_hash(const XmlInput& system, int groups) {
  std::string text = std::to_string(groups);
  spell_out(system.root(), text);
  return sha256(text);
}

std::int64_t cost_atoms(const XmlInput& system, std::int64_t atoms, std::optional<double> volume,
                        int groups) {
  double cost = kShareOfRest;
  for (const pugi::xml_node force : system.root().child("Forces").children()) {
    if ((static_cast<unsigned>(groups) >> force.attribute("forceGroup").as_uint() & 1U) != 0)
      cost += cost_of_force(force, static_cast<double>(atoms), volume);
  }
  return static_cast<std::int64_t>(
      std::clamp(cost * static_cast<double>(atoms), 1.0, static_cast<double>(kMaxCostAtoms)));
}

}  // namespace foldpost::core
