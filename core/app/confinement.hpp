#pragma once

#include "common/base/json.hpp"

namespace foldpost::core {

/// Enters the sandbox that `job` asks for, if any. It comes before any input or driver is opened,
/// and before any thread is started.
void confine_for(const Json& job);

}  // namespace foldpost::core
