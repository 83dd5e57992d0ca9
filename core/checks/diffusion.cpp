#include "core/checks/evidence.hpp"

#include <ranges>
#include <set>

namespace foldpost::core {
namespace {

/// With fewer, the median is too noisy to judge by.
constexpr std::size_t kFewestWaters = 500;
/// In molecules per nm^3. Liquid water has 33. A gas does not diffuse in step with the time.
constexpr double kLeastDensity = 5;

}  // namespace

std::vector<int> find_waters(const std::vector<Constraint>& constraints) {
  std::set<std::pair<int, int>> pairs;
  for (const Constraint& each : constraints) pairs.insert(std::minmax(each.first, each.second));
  std::vector<int> waters;
  for (const auto [one, other] : pairs | std::views::pairwise) {
    if (one.first == other.first && pairs.contains({one.second, other.second}))
      waters.push_back(one.first);
  }
  return waters;
}

std::optional<double> measure_spread(const Evidence& result) {
  using OpenMM::Vec3;
  const std::vector<int>& waters = result.facts.waters;
  const auto& from = result.start.box;
  const auto& to = result.end.box;
  if (!result.has_own_start() || !result.wants(Check::diffusion) || waters.size() < kFewestWaters ||
      !result.system.usesPeriodicBoundaryConditions() ||
      static_cast<double>(waters.size()) < kLeastDensity * to[0] * to[4] * to[8])
    return std::nullopt;
  std::vector<Vec3> moves;
  Vec3 drift;
  for (const int atom : waters) {
    // What a barostat has moved them by is no diffusion.
    const Vec3 start = vector_of(result.start.positions, atom);
    const Vec3 scaled(start[0] * to[0] / from[0], start[1] * to[4] / from[4],
                      start[2] * to[8] / from[8]);
    drift += moves.emplace_back(vector_of(result.end.positions, atom) - scaled);
  }
  drift /= static_cast<double>(waters.size());
  std::vector<double> squares;
  squares.reserve(moves.size());
  for (const Vec3& move : moves) squares.push_back((move - drift).dot(move - drift));
  const auto middle = squares.begin() + (std::ssize(squares) / 2);
  std::ranges::nth_element(squares, middle);
  return *middle;
}

}  // namespace foldpost::core
