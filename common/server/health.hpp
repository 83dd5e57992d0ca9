#pragma once

// How a server is doing: what status, the metrics and the log all report.

#include "common/server/node.hpp"

namespace foldpost {

/// Empty on a collector.
std::optional<std::int64_t> count_healthy_collectors(Node& node);
/// What staff should act on. It needs no database, and a warning's words hold while it lasts.
std::vector<std::string> find_warnings(Node& node);

/// This one first. It needs no database.
std::vector<PeerStatus> status_of_servers(Node& node);

Vitals read_vitals(Transaction& tx, Node& node);
PeerHealth health_for_peer(Transaction& tx, Node& node, const std::string& peer);
/// All but the totals, which take a pass over every result.
ServerStatus read_status(Transaction& tx, Node& node, ServerRole& role);
void add_totals(Transaction& tx, ServerStatus& status);

}  // namespace foldpost
