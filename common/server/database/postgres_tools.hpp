#pragma once

// PostgreSQL's own programs.

#include <stop_token>

#include "common/os/file.hpp"

namespace foldpost {

/// Returns once PostgreSQL is not starting up or shutting down, as it may be after a power cut.
void wait_while_starting(const std::string& connection, const std::stop_token& stop);

/// One consistent snapshot, beside any writer.
void dump_database(const std::string& connection, const fs::path& file);
/// All or nothing. `script` is written on the way, and removed.
void load_database(const std::string& connection, const fs::path& file, const fs::path& script);

}  // namespace foldpost
