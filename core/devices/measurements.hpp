#pragma once

// The jobs with which the GPU check and the benchmarks measure a device.

#include "common/runner/jobs.hpp"

namespace foldpost::core {

Comparison compare_devices(const CompareJob& job);
BareLoop time_bare_loop(const BareLoopJob& job);

}  // namespace foldpost::core
