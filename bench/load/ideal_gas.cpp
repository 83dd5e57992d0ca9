#include "bench/load/ideal_gas.hpp"

#include <bit>
#include "common/crypto/hash.hpp"
#include "common/science/series_plan.hpp"

namespace foldpost::bench {
namespace {

constexpr double kStepPs = 0.004;
constexpr double kMassDa = 39.948;
/// In nm/ps: each component's, at 120 K.
constexpr double kSpeed = 0.158;
/// XTC stores up to nine atoms as plain floats.
constexpr std::size_t kFrameAtoms = 9;

std::string frame_of(const State& state) {
  constexpr std::uint32_t kMagic = 1995;
  std::string bytes;
  const auto word = [&](std::uint64_t value) {
    bytes.append_range(
        std::bit_cast<std::array<char, 4>>(std::byteswap(static_cast<std::uint32_t>(value))));
  };
  const auto real = [&](double value) {
    word(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  };
  word(kMagic);
  word(kFrameAtoms);
  word(state.step);
  real(state.time);
  std::ranges::for_each(state.box, real);
  word(kFrameAtoms);
  std::ranges::for_each(state.positions | std::views::take(3 * kFrameAtoms), real);
  return bytes;
}

/// One row, with no potential energy.
std::string series_of(const State& state, double kinetic) {
  const double kelvin = 2 * kinetic / (static_cast<double>(state.positions.size()) * kGasConstant);
  const std::array row{state.time, 0.0, kinetic, kelvin};
  return {std::from_range, std::bit_cast<std::array<char, sizeof(row)>>(row)};
}

}  // namespace

GasResult fly(const Ticket& ticket, State state, Random& random) {
  const double length = kStepPs * static_cast<double>(ticket.unit.steps);
  state.step += ticket.unit.steps;
  state.time += length;
  Energies energies;
  for (const auto& [position, velocity] : std::views::zip(state.positions, state.velocities)) {
    velocity = std::normal_distribution(0.0, kSpeed)(random);
    position += velocity * length;
    energies.kinetic += kMassDa * velocity * velocity / 2;
  }
  GasResult result{
      .manifest = {.ticket = ticket.id, .steps = ticket.unit.steps, .energies = energies}};
  for (const auto& [name, bytes] :
       {std::pair(file_name::kState, encode_state(state)),
        std::pair(file_name::kFrames, frame_of(state)),
        std::pair(file_name::kSeries, series_of(state, energies.kinetic))}) {
    result.manifest.files.push_back(
        {.name = name, .sha256 = sha256(bytes), .size = std::ssize(bytes)});
    result.files[name] = bytes;
  }
  return result;
}

}  // namespace foldpost::bench
