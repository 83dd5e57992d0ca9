#pragma once

#include <stop_token>

#include "client/host.hpp"

namespace foldpost {

/// Asks where our latest results are, until each has a verdict. Each server gets one question for
/// all of them, ever less often. Returns on a stop request.
void track_results(const std::stop_token& stop, Host& host);

}  // namespace foldpost
