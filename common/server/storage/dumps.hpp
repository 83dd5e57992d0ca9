#pragma once

// PostgreSQL's own dump and restore programs.

#include "common/os/file.hpp"

namespace foldpost {

/// One consistent snapshot, beside any writer.
void dump_database(const std::string& connection, const fs::path& file);
/// All or nothing. `script` is written on the way, and removed.
void load_database(const std::string& connection, const fs::path& file, const fs::path& script);

}  // namespace foldpost
