#pragma once

#include "common/server/database/database.hpp"
#include "common/server/monitoring/health.hpp"
#include "common/server/monitoring/server_role.hpp"

namespace foldpost {

/// `/metrics`: the server's status, for Prometheus.
Router metrics_routes(Database& database, const Health& health, ServerRole& role);
/// The server's other figures are with the leader.
Router replica_metrics_routes(const Admission& admission, const ServerFolder& folder);

}  // namespace foldpost
