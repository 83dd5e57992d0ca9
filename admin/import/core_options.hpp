#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost {

/// What we take from Folding@home's core.xml.
struct CoreOptions {
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> frame_steps;
  std::optional<std::string> frame_atoms;
  /// In steps or, if negative, in percent of a unit.
  std::optional<std::int64_t> checkpoint;
  std::optional<std::string> precision;
  std::optional<std::int64_t> globals_steps;
  bool disable_pme_stream = false;
  bool minimize = false;
  /// The names of the options that change nothing in a result.
  std::vector<std::string> ignored;

  [[nodiscard]] std::optional<std::int64_t> checkpoint_steps(std::int64_t unit_steps) const;
  bool operator==(const CoreOptions&) const = default;
};

/// An option is `<numSteps v="25000"/>` or `<numSteps>25000</numSteps>`. Throws BadInput.
CoreOptions read_core_options(const fs::path& path);

}  // namespace foldpost
