#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

LastFrame unpack_last_frame(const LastFrameJob& job);

}  // namespace foldpost::core
