#pragma once

#include <openmm/Context.h>

#include "core/engine/mechanics.hpp"

namespace foldpost::core {

/// Chooses each molecule's periodic image for a frame. The *solutes*, which are all but the small
/// molecules with many copies, stay together, with the largest in the box.
class Wrapping {
 public:
  /// Moves nothing.
  Wrapping() = default;
  explicit Wrapping(const OpenMM::Context& context);

  [[nodiscard]] bool has_box() const { return !solutes_.empty() || !bulk_.empty(); }
  [[nodiscard]] std::vector<OpenMM::Vec3> positions_of(const OpenMM::State& state) const;

 private:
  using Molecule = std::vector<int>;

  /// Gives the middle of them all.
  OpenMM::Vec3 gather_solutes(const Box& box, std::vector<OpenMM::Vec3>& positions) const;

  /// The largest first.
  std::vector<Molecule> solutes_;
  /// A few atoms of each, by which their contacts are found.
  std::vector<Molecule> landmarks_;
  std::vector<Molecule> bulk_;
  /// Otherwise the bulk fills the box itself, as a membrane or a pure liquid should.
  bool bulk_surrounds_solutes_ = false;
};

}  // namespace foldpost::core
