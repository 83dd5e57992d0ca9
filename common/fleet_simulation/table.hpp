#pragma once

#include <functional>

#include "common/os/file.hpp"

namespace foldpost::simulation {

struct Column {
  /// Any one of these may head it.
  std::vector<std::string> names;
  bool is_required = false;
  /// People type its numbers, so a spreadsheet may have put a point between their thousands.
  bool is_typed = false;
};

/// Calls `take` with each row of a CSV file, as the cells under `columns`; one that is absent is
/// empty. Commas, semicolons or tabs separate them, whichever the header has. Throws BadInput that
/// names the file and the line, also for one thrown by `take`.
void read_table(const fs::path& path, const std::vector<Column>& columns,
                const std::function<void(const std::vector<std::string>&)>& take);

}  // namespace foldpost::simulation
