#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Gives no steps if there is no checkpoint.
RunResult wrap_up(const WrapUpJob& job);

}  // namespace foldpost::core
