#pragma once

// The lines of a clone's units.csv and globals.csv.

#include "common/protocol/staff_messages.hpp"

namespace foldpost {

std::string units_heading();
std::string units_row(const UsedUnit& unit, const RunFacts& run, std::int64_t frame_steps);

std::string globals_heading(const RunFacts& run);
/// `file` is the unit's globals file.
std::string globals_rows(const UsedUnit& unit, const RunFacts& run, std::string_view file);

}  // namespace foldpost
