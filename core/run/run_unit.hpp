#pragma once

#include "common/os/disk.hpp"
#include "core/run/caller.hpp"

namespace foldpost::core {

RunResult run_unit(const RunJob& job, const Caller& caller, os::Disk& disk);

}  // namespace foldpost::core
