#pragma once

#include "collection_server/custody.hpp"

namespace foldpost {

/// Forwards the results of `origin`, oldest first and at the pace that it allows, until a stop
/// request. Their files stay here afterwards.
void forward_results(const Custody::Parts& parts, os::Event& results_queued,
                     const std::stop_token& stop, const std::string& origin);

}  // namespace foldpost
