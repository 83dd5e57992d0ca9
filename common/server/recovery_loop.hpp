#pragma once

#include "common/server/journal/returned_tickets.hpp"
#include "common/server/node.hpp"

namespace foldpost {

using Recover = std::function<void(const returned_tickets::Returned&, const std::stop_token&)>;

/// Until a stop request, hands `recover` each returned ticket, which it removes or puts off.
void run_recovery(const std::stop_token& stop, Node& node, const Recover& recover);

/// Whether the blob store has the files that our receipt is for.
bool has_files_of(Transaction& tx, const Node& node, const Receipt& own);

}  // namespace foldpost
