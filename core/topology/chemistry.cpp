#include "core/topology/chemistry.hpp"

#include <openmm/HarmonicBondForce.h>

#include <cmath>

namespace foldpost::core {
namespace {

constexpr double kLightestAtom = 0.9;
constexpr double kHydrogenMass = 1.008;
constexpr double kHeaviestPlainHydrogen = 1.1;

std::string_view nearest_element(double mass) {
  static const std::map<double, std::string_view> elements{
      {6.94, "LI"},   {12.011, "C"},  {14.007, "N"}, {15.999, "O"},  {18.998, "F"}, {22.990, "NA"},
      {24.305, "MG"}, {30.974, "P"},  {32.06, "S"},  {35.45, "CL"},  {39.098, "K"}, {39.948, "AR"},
      {40.078, "CA"}, {55.845, "FE"}, {65.38, "ZN"}, {79.904, "BR"}, {126.90, "I"}};
  return std::ranges::min_element(elements, {},
                                  [&](const auto& each) { return std::abs(each.first - mass); })
      ->second;
}

/// What repartitioning has given the hydrogens. It is the commonest light mass: a methyl's carbon
/// may be left lighter still.
std::optional<double> heavy_hydrogen_mass(const OpenMM::System& system) {
  constexpr double kHeaviestHydrogen = 4.2;
  std::map<double, int> counts;
  for (int atom = 0; atom < system.getNumParticles(); ++atom) {
    const double mass = system.getParticleMass(atom);
    if (mass > kHeaviestPlainHydrogen && mass <= kHeaviestHydrogen) ++counts[mass];
  }
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

Chemistry::Chemistry(const OpenMM::System& system)
    : system_(system), heavy_hydrogen_(heavy_hydrogen_mass(system)) {
  for (int index = 0; index < system.getNumForces(); ++index) {
    const auto* force = dynamic_cast<const OpenMM::HarmonicBondForce*>(&system.getForce(index));
    for (int bond = 0; force != nullptr && bond < force->getNumBonds(); ++bond) {
      std::pair<int, int> ends;
      double unused = 0;
      force->getBondParameters(bond, ends.first, ends.second, unused, unused);
      add_bond(ends);
    }
  }
  for (int index = 0; index < system.getNumConstraints(); ++index) {
    std::pair<int, int> ends;
    double unused = 0;
    system.getConstraintParameters(index, ends.first, ends.second, unused);
    add_bond(ends);
  }
  // Give back the mass that hydrogen mass repartitioning has moved.
  for (const auto& [first, second] : bonds_) {
    const auto [hydrogen, heavy] =
        is_hydrogen(first) ? std::pair(first, second) : std::pair(second, first);
    if (is_hydrogen(hydrogen)) {
      lent_mass_[heavy] += system.getParticleMass(hydrogen) - kHydrogenMass;
    }
  }
}

std::string_view Chemistry::element(int atom) const {
  if (system_.getParticleMass(atom) < kLightestAtom) return "EP";
  const auto lent = lent_mass_.find(atom);
  const double mass = system_.getParticleMass(atom) + (lent == lent_mass_.end() ? 0 : lent->second);
  if (is_hydrogen(atom)) return "H";
  return nearest_element(mass);
}

bool Chemistry::is_water(const std::vector<int>& molecule) const {
  constexpr std::size_t kMostSites = 7;
  if (molecule.size() > kMostSites) return false;
  std::multiset<std::string_view> elements;
  for (const int atom : molecule) elements.insert(element(atom));
  elements.erase("EP");
  return elements == std::multiset<std::string_view>{"H", "H", "O"};
}

bool Chemistry::is_hydrogen(int atom) const {
  const double mass = system_.getParticleMass(atom);
  return mass >= kLightestAtom && (mass <= kHeaviestPlainHydrogen || mass == heavy_hydrogen_);
}

void Chemistry::add_bond(std::pair<int, int> ends) {
  // Between two hydrogens it is a constraint on an angle.
  if (!is_hydrogen(ends.first) || !is_hydrogen(ends.second)) {
    bonds_.insert(std::minmax(ends.first, ends.second));
  }
}

Topology guess_topology(const OpenMM::Context& context) {
  // So that each atom's name is its own.
  constexpr int kAtomsInResidue = 99;
  const Chemistry chemistry(context.getSystem());
  std::vector<const std::vector<int>*> molecule_of(context.getSystem().getNumParticles());
  for (const auto& molecule : context.getMolecules()) {
    for (const int atom : molecule) molecule_of[atom] = &molecule;
  }
  Topology topology{.bonds = chemistry.bonds()};
  Residue residue;
  int in_residue = 0;
  std::map<std::string_view, int> of_element;
  for (int atom = 0; atom < std::ssize(molecule_of); ++atom) {
    if (atom == 0 || molecule_of[atom] != molecule_of[atom - 1] || in_residue == kAtomsInResidue) {
      residue = {.name = chemistry.is_water(*molecule_of[atom]) ? "HOH" : "UNK",
                 .number = residue.number + 1};
      in_residue = 0;
      of_element.clear();
    }
    ++in_residue;
    const std::string_view element = chemistry.element(atom);
    topology.atoms.push_back({.name = residue.name == "HOH" && element == "O"
                                          ? "O"
                                          : fmt::format("{}{}", element, ++of_element[element]),
                              .element = std::string(element),
                              .residue = residue});
  }
  return topology;
}

}  // namespace foldpost::core
