#pragma once

#include "client/activity.hpp"
#include "client/host.hpp"

namespace foldpost {

/// Runs a unit until it ends, fails for good, or its origin asks for it back, and gives the
/// manifest to sign. Empty after a stop request: the unit then has a checkpoint to go on from.
std::optional<Manifest> compute(Host& host, const Ticket& ticket, const NamedFiles& inputs,
                                const DeviceChoice& device, const std::stop_token& stop);

}  // namespace foldpost
