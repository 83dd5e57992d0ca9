#include "core/engine/wrapping.hpp"

#include <map>
#include <ranges>

namespace foldpost::core {
namespace {

using OpenMM::Vec3;

constexpr std::size_t kMostCopiesOfSolute = 12;
/// More than a lipid has.
constexpr std::size_t kMostAtomsInBulkMolecule = 300;
/// Of all solutes together: finding contacts takes their square.
constexpr std::size_t kLandmarks = 1024;

Vec3 centre_of(const std::vector<int>& atoms, const std::vector<Vec3>& positions) {
  Vec3 sum;
  for (const int atom : atoms) sum += positions[atom];
  return sum / static_cast<double>(atoms.size());
}

void move_back(const std::vector<int>& atoms, const Vec3& shift, std::vector<Vec3>& positions) {
  for (const int atom : atoms) positions[atom] -= shift;
}

Vec3 shift_out_of(const Box& box, const Vec3& point) {
  Vec3 shift;
  for (int axis = 2; axis >= 0; --axis)
    shift += box.at(axis) * std::floor((point - shift)[axis] / box.at(axis)[axis]);
  return shift;
}

/// How near a solute can come to those that have been placed.
struct Contact {
  double distance = std::numeric_limits<double>::infinity();
  Vec3 shift;

  void consider(const Box& box, const Vec3& gap) {
    const Vec3 nearest = nearest_shift(box, gap);
    if (const double length = length_of(gap - nearest); length < distance)
      *this = {.distance = length, .shift = nearest};
  }
};

}  // namespace

Wrapping::Wrapping(const OpenMM::Context& context) {
  const OpenMM::System& system = context.getSystem();
  if (!system.usesPeriodicBoundaryConditions()) return;
  const auto species_of = [&](const Molecule& molecule) {
    double mass = 0;
    for (const int atom : molecule) mass += system.getParticleMass(atom);
    return std::pair(molecule.size(), std::llround(10 * mass));
  };
  std::map<std::pair<std::size_t, long long>, std::size_t> copies;
  for (const Molecule& molecule : context.getMolecules()) ++copies[species_of(molecule)];
  for (const Molecule& molecule : context.getMolecules()) {
    const bool is_bulk = molecule.size() <= kMostAtomsInBulkMolecule &&
                         copies[species_of(molecule)] > kMostCopiesOfSolute;
    (is_bulk ? bulk_ : solutes_).push_back(molecule);
  }
  if (solutes_.empty()) return;
  std::ranges::stable_sort(solutes_, std::greater(), &Molecule::size);
  const std::size_t each = std::max<std::size_t>(kLandmarks / solutes_.size(), 1);
  for (const Molecule& solute : solutes_) {
    const auto stride = static_cast<std::ptrdiff_t>((solute.size() + each - 1) / each);
    landmarks_.emplace_back(std::from_range, solute | std::views::stride(stride));
  }
  bulk_surrounds_solutes_ = std::ranges::all_of(
      bulk_, [&](const Molecule& molecule) { return molecule.size() < solutes_.front().size(); });
}

std::vector<Vec3> Wrapping::positions_of(const OpenMM::State& state) const {
  std::vector<Vec3> positions = state.getPositions();
  const Box box = box_of(state);
  const Vec3 middle = solutes_.empty() ? Vec3() : gather_solutes(box, positions);
  for (const Molecule& molecule : bulk_) {
    const Vec3 centre = centre_of(molecule, positions);
    move_back(
        molecule,
        bulk_surrounds_solutes_ ? nearest_shift(box, centre - middle) : shift_out_of(box, centre),
        positions);
  }
  return positions;
}

// As a minimum spanning tree grows: the solute that comes nearest to those placed goes next.
Vec3 Wrapping::gather_solutes(const Box& box, std::vector<Vec3>& positions) const {
  std::map<std::size_t, Contact> unplaced;
  for (std::size_t solute = 1; solute < solutes_.size(); ++solute) unplaced[solute];
  unplaced[0] = {.distance = 0, .shift = shift_out_of(box, centre_of(solutes_[0], positions))};
  Vec3 sum;
  double atoms = 0;
  while (!unplaced.empty()) {
    const auto next = unplaced.extract(std::ranges::min_element(
        unplaced, {}, [](const auto& each) { return each.second.distance; }));
    const Molecule& placed = solutes_[next.key()];
    move_back(placed, next.mapped().shift, positions);
    sum += centre_of(placed, positions) * static_cast<double>(placed.size());
    atoms += static_cast<double>(placed.size());
    for (auto& [solute, contact] : unplaced) {
      for (const auto [own, other] :
           std::views::cartesian_product(landmarks_[solute], landmarks_[next.key()]))
        contact.consider(box, positions[own] - positions[other]);
    }
  }
  return sum / atoms;
}

}  // namespace foldpost::core
