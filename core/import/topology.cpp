#include "core/import/topology.hpp"

#include <openmm/HarmonicBondForce.h>

#include <cmath>
#include <ranges>
#include <set>

#include "common/protocol/project.hpp"
#include "common/xml/xml_file.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kSerialStart = 6;
constexpr std::size_t kSerialWidth = 5;
/// PDB's columns hold no larger numbers.
constexpr std::size_t kSerialLimit = 100'000;
constexpr int kResidueLimit = 10'000;
constexpr int kAtomsInResidue = 99;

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

class Chemistry {
 public:
  explicit Chemistry(const OpenMM::System& system)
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

  [[nodiscard]] const std::set<std::pair<int, int>>& bonds() const { return bonds_; }

  /// "EP", an extra point, for a particle too light to be an atom.
  [[nodiscard]] std::string_view element(int atom) const {
    if (system_.getParticleMass(atom) < kLightestAtom) return "EP";
    const auto lent = lent_mass_.find(atom);
    const double mass =
        system_.getParticleMass(atom) + (lent == lent_mass_.end() ? 0 : lent->second);
    if (is_hydrogen(atom)) return "H";
    return nearest_element(mass);
  }

  [[nodiscard]] bool is_water(const std::vector<int>& molecule) const {
    constexpr std::size_t kMostSites = 7;
    if (molecule.size() > kMostSites) return false;
    std::multiset<std::string_view> elements;
    for (const int atom : molecule) elements.insert(element(atom));
    elements.erase("EP");
    return elements == std::multiset<std::string_view>{"H", "H", "O"};
  }

 private:
  [[nodiscard]] bool is_hydrogen(int atom) const {
    const double mass = system_.getParticleMass(atom);
    return mass >= kLightestAtom && (mass <= kHeaviestPlainHydrogen || mass == heavy_hydrogen_);
  }
  void add_bond(std::pair<int, int> ends) {
    // Between two hydrogens it is a constraint on an angle.
    if (!is_hydrogen(ends.first) || !is_hydrogen(ends.second)) {
      bonds_.insert(std::minmax(ends.first, ends.second));
    }
  }

  const OpenMM::System& system_;
  std::optional<double> heavy_hydrogen_;
  std::set<std::pair<int, int>> bonds_;
  std::map<int, double> lent_mass_;
};

std::string conect_lines(const Chemistry& chemistry, const std::vector<int>& atoms) {
  if (atoms.size() >= kSerialLimit) return {};
  const auto serial = [&](int atom) {
    return std::ranges::lower_bound(atoms, atom) - atoms.begin() + 1;
  };
  std::string lines;
  for (const auto& [first, second] : chemistry.bonds()) {
    if (std::ranges::binary_search(atoms, first) && std::ranges::binary_search(atoms, second)) {
      lines += fmt::format("CONECT{:5}{:5}\n", serial(first), serial(second));
    }
  }
  return lines;
}

std::string_view serial_at(std::string_view line, std::size_t column) {
  return trimmed(line.substr(std::min(column, line.size()), kSerialWidth));
}

/// The line without its bonds to atoms that are not among `serials`.
std::string cut_conect(std::string_view line, const std::set<std::string_view>& serials) {
  if (!serials.contains(serial_at(line, kSerialStart))) return {};
  std::string kept = "CONECT";
  for (auto column = kSerialStart; column < line.size(); column += kSerialWidth) {
    const std::string_view serial = serial_at(line, column);
    if (serials.contains(serial)) kept += fmt::format("{:>5}", serial);
  }
  return kept + '\n';
}

/// Eight columns, with fewer decimals where the number needs the room.
std::string coordinate(double nanometres) {
  return fmt::format("{:8.3f}", 10 * nanometres).substr(0, 8);
}

}  // namespace

std::vector<int> select_atoms(const std::string& selection, const OpenMM::Context& context) {
  const int count = context.getSystem().getNumParticles();
  if (selection == "all") return std::views::iota(0, count) | std::ranges::to<std::vector>();
  std::set<int> atoms;
  if (selection == "solute") {
    const Chemistry chemistry(context.getSystem());
    for (const auto& molecule : context.getMolecules()) {
      if (molecule.size() > 1 && !chemistry.is_water(molecule)) atoms.insert_range(molecule);
    }
  } else {
    constexpr auto kWhat = "a frame atom (the choices are all, solute, or indices with commas)";
    for (const auto part : std::views::split(selection, ',')) {
      const auto index = parse_integer(kWhat, trimmed(std::string_view(part)));
      require_between("a frame atom's index", index, 0, count - 1);
      atoms.insert(static_cast<int>(index));
    }
  }
  if (atoms.empty()) throw BadInput("'{}' selects no atoms for the frames: use 'all'", selection);
  return {atoms.begin(), atoms.end()};
}

std::string cut_topology(const fs::path& pdb, const std::vector<int>& atoms, int system_atoms) {
  std::string text = read_unpacked(pdb, kMaxInputBytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::string kept;
  std::set<std::string_view> serials;
  int seen = 0;
  bool past_first_model = false;
  bool kept_last_atom = false;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line = trimmed(std::string_view(part));
    if (line.starts_with("CONECT")) kept += cut_conect(line, serials);
    past_first_model = past_first_model || line.starts_with("ENDMDL");
    if (past_first_model) continue;
    const bool is_atom = line.starts_with("ATOM") || line.starts_with("HETATM");
    if (is_atom) kept_last_atom = std::ranges::binary_search(atoms, seen++);
    if (is_atom && kept_last_atom) serials.insert(serial_at(line, kSerialStart));
    if (line.starts_with("CRYST1") || (kept_last_atom && (is_atom || line.starts_with("TER")))) {
      kept += fmt::format("{:<80}\n", line);
    }
  }
  if (seen != system_atoms) {
    throw BadInput("{} has {} but the system has {}: write both from the same simulation", pdb,
                   count_of(seen, "atom"), with_commas(system_atoms));
  }
  return kept + "END\n";
}

std::string guess_topology(const OpenMM::Context& context, const std::vector<int>& atoms) {
  const Chemistry chemistry(context.getSystem());
  std::vector<const std::vector<int>*> molecule_of(context.getSystem().getNumParticles());
  for (const auto& molecule : context.getMolecules()) {
    for (const int atom : molecule) molecule_of[atom] = &molecule;
  }
  const OpenMM::State state = context.getState(OpenMM::State::Positions);
  std::string text = "REMARK   1 ELEMENTS ARE GUESSED FROM MASSES. RESIDUES ARE ARBITRARY.\n";
  int residue = 0;
  int in_residue = 0;
  std::map<std::string_view, int> of_element;
  for (std::size_t index = 0; index < atoms.size(); ++index) {
    const int atom = atoms[index];
    if (index == 0 || molecule_of[atom] != molecule_of[atoms[index - 1]] ||
        in_residue == kAtomsInResidue) {
      ++residue;
      in_residue = 0;
      of_element.clear();
    }
    ++in_residue;
    const bool water = chemistry.is_water(*molecule_of[atom]);
    const std::string_view element = chemistry.element(atom);
    const std::string name =
        water && element == "O" ? "O" : fmt::format("{}{}", element, ++of_element[element]);
    const OpenMM::Vec3& position = state.getPositions()[atom];
    text += fmt::format("HETATM{:5} {:<4} {} A{:4}    {}{}{}  1.00  0.00          {:>2}  \n",
                        (index + 1) % kSerialLimit, element.size() == 1 ? " " + name : name,
                        water ? "HOH" : "UNK", residue % kResidueLimit, coordinate(position[0]),
                        coordinate(position[1]), coordinate(position[2]), element);
  }
  return text + conect_lines(chemistry, atoms) + "END\n";
}

}  // namespace foldpost::core
