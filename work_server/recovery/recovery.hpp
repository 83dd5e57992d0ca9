#pragma once

#include "common/server/recovery_loop.hpp"

namespace foldpost {

/// Brings a restored origin's trajectory into line with one ticket that it had forgotten. A result
/// that was used is fetched from a collector and used again. If it is gone, its verdict is replaced
/// and its unit issued again, and the credit stands. A ticket that is still out keeps its unit.
void recover_ticket(Node& node, const returned_tickets::Returned& returned,
                    const std::stop_token& stop);

}  // namespace foldpost
