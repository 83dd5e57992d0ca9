#pragma once

#include "common/runner/core.hpp"

namespace foldpost {

/// A project's system on this machine alone, with no server: for measuring and checking a device.
class Trial {
 public:
  /// `project` holds system.xml, integrator.xml and state.xml, perhaps as .gz.
  explicit Trial(const fs::path& project);

  [[nodiscard]] const RunFacts& facts() const { return facts_; }
  [[nodiscard]] const NamedFiles& inputs() const { return inputs_; }

  /// A first unit with ten frames, in a new folder.
  RunJob unit(std::int64_t steps, const std::string& device);
  /// Runs for a moment, and gives about how many steps take `length`: a multiple of ten.
  std::int64_t steps_lasting(Duration length, const std::string& device);

 private:
  os::ScratchFolder scratch_;
  RunFacts facts_;
  NamedFiles inputs_;
  int units_ = 0;
};

}  // namespace foldpost
