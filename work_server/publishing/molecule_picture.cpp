#include "work_server/publishing/molecule_picture.hpp"

#include <boost/qvm/vec.hpp>
#include <boost/qvm/vec_operations.hpp>
#include <ranges>

namespace foldpost {
namespace {

/// In ångströms.
using Point = boost::qvm::vec<double, 3>;

constexpr std::size_t kMostBackbonePoints = 1500;
/// More than this beside a backbone is a membrane or a solvent, which would hide it.
constexpr std::size_t kMostSingleAtoms = 400;
constexpr double kLongestBackboneStep = 8.5;
constexpr double kFarthestAtom = 1e6;
constexpr std::size_t kPdbLineBytes = 78;
constexpr std::array kWaters{"HOH", "WAT", "SOL", "TIP3", "TIP", "SPC", "SWM4"};

struct PdbAtom {
  std::string name;
  std::string element;
  std::string residue_name;
  /// Its chain, number and insertion code.
  std::string residue;
  Point at;

  [[nodiscard]] bool marks_backbone() const {
    return (name == "CA" && element == "C") || name == "C4'";
  }
};

std::vector<PdbAtom> heavy_atoms_in(std::string_view pdb) {
  std::vector<PdbAtom> atoms;
  for (const auto part : std::views::split(pdb, '\n')) {
    const std::string_view line(part);
    if (line.size() < kPdbLineBytes || (!line.starts_with("ATOM") && !line.starts_with("HETATM")))
      continue;
    const auto field = [&](std::size_t start, std::size_t width) {
      return printable(trimmed(line.substr(start, width)));
    };
    const auto coordinate = [&](std::size_t start) {
      return std::clamp(parse_number("a coordinate", field(start, 8)), -kFarthestAtom,
                        kFarthestAtom);
    };
    if (field(76, 2) == "H") continue;
    atoms.emplace_back(field(12, 4), field(76, 2), field(17, 4), field(21, 6),
                       Point{{coordinate(30), coordinate(38), coordinate(46)}});
  }
  return atoms;
}

struct Molecule {
  std::vector<std::vector<Point>> chains;
  std::vector<PdbAtom> atoms;
};

Molecule pick_molecule(const std::vector<PdbAtom>& all) {
  Molecule molecule;
  std::vector<PdbAtom> loose;
  std::vector<PdbAtom> solute;
  const auto same_residue = [](const PdbAtom& one, const PdbAtom& next) {
    return one.residue == next.residue;
  };
  for (const auto residue : all | std::views::chunk_by(same_residue)) {
    if (std::ranges::contains(kWaters, residue.front().residue_name)) continue;
    const auto mark = std::ranges::find_if(residue, &PdbAtom::marks_backbone);
    const bool is_ion = residue.size() == 1;
    if (!is_ion) solute.append_range(residue);
    if (mark == residue.end()) {
      if (!is_ion) loose.append_range(residue);
      continue;
    }
    auto& chains = molecule.chains;
    if (chains.empty() || mag(chains.back().back() - mark->at) > kLongestBackboneStep)
      chains.emplace_back();
    chains.back().push_back(mark->at);
  }
  std::erase_if(molecule.chains, [](const auto& chain) { return chain.size() < 4; });
  if (molecule.chains.empty()) {
    molecule.atoms = solute.empty() ? all : solute;
  } else if (loose.size() <= kMostSingleAtoms) {
    molecule.atoms = loose;
  }
  return molecule;
}

Point centre_of(const std::vector<Point>& points) {
  return std::ranges::fold_left(points, Point{}, std::plus()) / static_cast<double>(points.size());
}

void thin_out(Molecule& molecule) {
  std::size_t points = 0;
  for (const auto& chain : molecule.chains) points += chain.size();
  const auto stride = static_cast<std::int64_t>(1 + (points / kMostBackbonePoints));
  for (auto& chain : molecule.chains)
    chain = chain | std::views::stride(stride) | std::ranges::to<std::vector>();
  std::erase_if(molecule.chains, [](const auto& chain) { return chain.size() < 2; });

  auto& atoms = molecule.atoms;
  if (atoms.size() <= kMostSingleAtoms) return;
  const Point centre = centre_of({std::from_range, atoms | std::views::transform(&PdbAtom::at)});
  std::ranges::stable_sort(atoms, {}, [&](const PdbAtom& atom) { return mag(atom.at - centre); });
  atoms.resize(kMostSingleAtoms);
}

/// The direction, square to `other`, in which the offsets spread most.
Point widest_direction(const std::vector<Point>& offsets, Point guess, const Point& other) {
  constexpr int kRounds = 40;
  for (int round = 0; round < kRounds; ++round) {
    Point next = guess;
    for (const Point& offset : offsets) next += offset * dot(offset, guess);
    guess = normalized(next - (other * dot(next, other)));
  }
  return guess;
}

}  // namespace

ProjectPicture picture_of_molecule(std::string_view pdb) {
  Molecule molecule = pick_molecule(heavy_atoms_in(pdb));
  thin_out(molecule);
  std::vector points(std::from_range, molecule.chains | std::views::join);
  points.append_range(molecule.atoms | std::views::transform(&PdbAtom::at));
  if (points.empty()) return {};

  const Point centre = centre_of(points);
  for (Point& point : points) point -= centre;
  const Point across = widest_direction(points, {{0.8, 0.5, 0.3}}, {});
  const Point up = widest_direction(points, {{-0.4, 0.9, 0.2}}, across);
  const auto place = [&](std::vector<std::int64_t>& list, const Point& point) {
    for (const Point& axis : {across, up, cross(across, up)})
      list.push_back(std::llround(10 * dot(point - centre, axis)));
  };
  ProjectPicture picture;
  for (const auto& chain : molecule.chains) {
    auto& list = picture.chains.emplace_back();
    for (const Point& point : chain) place(list, point);
  }
  for (const PdbAtom& atom : molecule.atoms) place(picture.atoms[atom.element], atom.at);
  return picture;
}

}  // namespace foldpost
