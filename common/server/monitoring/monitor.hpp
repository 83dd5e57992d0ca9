#pragma once

// A server's watch on itself. Each runs until a stop request.

#include "common/server/database/database.hpp"
#include "common/server/monitoring/health.hpp"

namespace foldpost {

/// Logs each warning as it begins, and when the last has ended.
void log_warnings(const std::stop_token& stop, const Health& health);
/// Keeps the vitals and the disk's forecast fresh. News in them raises `tell_peers`.
void keep_vitals(const std::stop_token& stop, Health& health, Database& database,
                 os::Event& tell_peers);

}  // namespace foldpost
