#pragma once

// What the core does with a result that has come back.

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Throws BadInput unless the result carries on from its starting state, with just the frames due.
Done check_result(const CheckJob& job);

Done export_state(const ExportJob& job);

}  // namespace foldpost::core
