#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// A GPU is tested against the CPU platform, and the CPU against the Reference platform.
SelfTested run_self_test(const SelfTestJob& job);

}  // namespace foldpost::core
