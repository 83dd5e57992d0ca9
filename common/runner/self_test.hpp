#pragma once

#include "common/runner/core.hpp"

namespace foldpost {

/// A device works, but not in its sandbox.
class SandboxProblem : public Error {
 public:
  SandboxProblem(std::string_view cause, Confinement level)
      : Error("the sandbox is at fault, not the device ({})", cause), works_at(level) {}

  /// The tightest level at which it passes.
  Confinement works_at;
};

/// Runs the self-test as `hooks` would run a unit. If it fails, it is tried in looser sandboxes,
/// which is safe as it reads nobody's data. Throws SandboxProblem, or Error for a bad device.
SelfTested self_test(const std::string& device, const CoreHooks& hooks);

}  // namespace foldpost
