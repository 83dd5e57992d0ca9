#pragma once

// The lines of a clone's tables.

#include "common/protocol/staff_messages.hpp"

namespace foldpost {

std::string units_heading();
std::string units_row(const UsedUnit& unit, const RunFacts& run, std::int64_t frame_steps);

/// A table that is made from some columns of one of a result's files.
struct SampleTable {
  const char* csv_name;
  const char* file;
  std::optional<std::int64_t> UsedUnit::* interval;
  /// Of a row in that file, which begins with the time.
  std::int64_t columns;
  std::int64_t first_column;
  std::vector<std::string> headings;

  [[nodiscard]] std::string heading_line() const;
  /// `bytes` are the unit's file.
  [[nodiscard]] std::string rows(const UsedUnit& unit, std::string_view bytes) const;
};

std::vector<SampleTable> sample_tables(const RunFacts& run);

}  // namespace foldpost
