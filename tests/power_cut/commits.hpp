#pragma once

#include "tests/power_cut/volatile_disk.hpp"

namespace foldpost {

/// The process's disk. libpqxx's calls to libpq are intercepted, to make each side of a commit a
/// step of it.
std::unique_ptr<VolatileDisk>& the_disk();

}  // namespace foldpost
