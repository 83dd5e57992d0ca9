#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Whether a GPU can take a simulation of `atoms` beside the one that it runs, with room to spare.
bool has_room_for_another(const DeviceInfo& device, std::int64_t atoms);

}  // namespace foldpost::core
