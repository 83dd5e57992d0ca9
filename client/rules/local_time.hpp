#pragma once

// The owner's rules follow the clock on the owner's wall.

#include <chrono>
#include <string>

#include "common/base/time.hpp"

namespace foldpost {

using LocalTime = std::chrono::local_seconds;

/// In the machine's time zone as it is now.
LocalTime to_local(Time time);

/// Reads the usual spellings, such as "2026-12-24 18:00", "2026-12-24T17:00:30Z" or "24 Dec 2026".
/// Throws BadInput.
LocalTime parse_local_time(std::string_view text);
/// With seconds only if there are any.
std::string describe(LocalTime time);

}  // namespace foldpost
