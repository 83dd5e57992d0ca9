#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Throws BadInput that names the file and the cause.
Imported import_run(const ImportJob& job);

}  // namespace foldpost::core
