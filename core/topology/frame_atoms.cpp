#include "core/topology/frame_atoms.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "common/base/text.hpp"
#include "core/engine/mechanics.hpp"
#include "core/topology/chemistry.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kMostListed = 20;

/// Salt touches a solute in passing, so it must be held by more than one group.
bool is_bound(int ion, const std::vector<int>& heavy_atoms, const Chemistry& chemistry,
              const OpenMM::State& state, bool has_box) {
  constexpr double kContactNm = 0.3;
  const Box box = box_of(state);
  const auto touches = [&](int atom) {
    const OpenMM::Vec3 gap = state.getPositions()[atom] - state.getPositions()[ion];
    return length_of(has_box ? gap - nearest_shift(box, gap) : gap) < kContactNm;
  };
  const bool is_salt = std::ranges::contains(std::array{"NA", "K", "CL"}, chemistry.element(ion));
  return std::ranges::count_if(heavy_atoms, touches) >= (is_salt ? 3 : 1);
}

std::vector<int> solute_of(const OpenMM::Context& context) {
  const OpenMM::System& system = context.getSystem();
  const Chemistry chemistry(system);
  const auto is_heavy = [&](int atom) {
    return chemistry.element(atom) != "H" && chemistry.element(atom) != "EP";
  };
  std::vector<int> atoms;
  std::vector<const std::vector<int>*> ions;
  for (const auto& molecule : context.getMolecules()) {
    if (chemistry.is_water(molecule)) continue;
    // A polarizable ion has a second particle.
    const bool is_ion = std::ranges::all_of(
        molecule | std::views::drop(1), [&](int atom) { return chemistry.element(atom) == "EP"; });
    is_ion ? ions.push_back(&molecule) : atoms.append_range(molecule);
  }
  const std::vector heavy_atoms(std::from_range, atoms | std::views::filter(is_heavy));
  const OpenMM::State state = context.getState(OpenMM::State::Positions);
  for (const auto* ion : ions) {
    if (is_bound(ion->front(), heavy_atoms, chemistry, state,
                 system.usesPeriodicBoundaryConditions()))
      atoms.append_range(*ion);
  }
  return atoms;
}

std::vector<int> atoms_named(const Topology& topology, std::string Residue::* part,
                             std::string_view what, const std::string& name) {
  std::vector<int> atoms;
  std::set<std::string_view> others;
  for (const auto& [index, atom] : std::views::enumerate(topology.atoms)) {
    const std::string& own = atom.residue.*part;
    if (own == name) atoms.push_back(static_cast<int>(index));
    if (!own.empty()) others.insert(own);
  }
  if (!atoms.empty()) return atoms;
  throw BadInput(
      "the frames' atoms name the {} '{}', but the topology has {}", what, printable(name, 40),
      others.empty() ? "none: put a topology.pdb or topology.cif that has it beside the system"
                     : printable(fmt::format("only {}", fmt::join(others, ", "))));
}

std::vector<int> atoms_numbered(const std::string& range, int count) {
  constexpr auto kWhat =
      "a frame atom (the choices are all, solute, chain A, resname LIG, 5 and 0-99, with commas)";
  const auto dash = range.find('-', 1);
  const auto first = parse_integer(kWhat, range.substr(0, dash));
  const auto last =
      dash == std::string::npos ? first : parse_integer(kWhat, range.substr(dash + 1));
  require_between("a frame atom's index", first, 0, count - 1);
  require_between("the end of a range of frame atoms", last, first, count - 1);
  return std::views::iota(static_cast<int>(first), static_cast<int>(last) + 1) |
         std::ranges::to<std::vector>();
}

std::string describe_residues(const std::vector<const Residue*>& residues) {
  constexpr std::size_t kMostKindsListed = 6;
  std::map<std::string, std::int64_t> counts;
  for (const Residue* residue : residues) ++counts[residue->name];
  if (counts.size() > kMostKindsListed) {
    return fmt::format("{}, {} {} to {} {}", count_of(std::ssize(residues), "residue"),
                       residues.front()->name, residues.front()->number, residues.back()->name,
                       residues.back()->number);
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(with_commas(count) + ' ' + name);
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::vector<int> select_atoms(const std::string& selection, const Topology& topology,
                              const OpenMM::Context& context) {
  const int count = context.getSystem().getNumParticles();
  std::set<int> atoms;
  for (const std::string& term : split(selection, ",;[]()")) {
    const auto words = split(term, " \t\r\n");
    const std::string kind = lower_case(words.front());
    if (kind == "all" && words.size() == 1)
      return atoms_numbered(fmt::format("0-{}", count - 1), count);
    if (kind == "solute" && words.size() == 1) {
      atoms.insert_range(solute_of(context));
    } else if ((kind == "chain" || kind == "resname") && words.size() > 1) {
      for (const std::string& name : words | std::views::drop(1)) {
        atoms.insert_range(kind == "chain"
                               ? atoms_named(topology, &Residue::chain, "chain", name)
                               : atoms_named(topology, &Residue::name, "residue", name));
      }
    } else {
      for (const std::string& range : words) atoms.insert_range(atoms_numbered(range, count));
    }
  }
  if (atoms.empty())
    throw BadInput("'{}' selects no atoms for the frames: use 'all'", printable(selection, 80));
  return {atoms.begin(), atoms.end()};
}

std::string describe_atoms(const std::vector<int>& atoms, const Topology& topology) {
  std::vector<const Residue*> residues;
  for (const int atom : atoms) {
    const Residue& residue = topology.atoms[atom].residue;
    if (residues.empty() || *residues.back() != residue) residues.push_back(&residue);
  }
  const auto are_alike = [](const Residue* one, const Residue* other) {
    return one->chain == other->chain && one->is_hetero == other->is_hetero;
  };
  std::vector<std::string> parts;
  for (const auto group : residues | std::views::chunk_by(are_alike)) {
    if (parts.size() == kMostListed) {
      parts.emplace_back("and more");
      break;
    }
    const std::string& chain = group.front()->chain;
    parts.push_back((chain.empty() ? "" : fmt::format("chain {}: ", chain)) +
                    describe_residues({group.begin(), group.end()}));
  }
  return printable(fmt::to_string(fmt::join(parts, "; ")), 2000);
}

}  // namespace foldpost::core
