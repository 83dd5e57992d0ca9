#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Reads a request whose body is a record that the caller has signed, and checks that.
Task<Gate::Admitted<Envelope>> read_own_record(Node& node, net::Request& request);

}  // namespace foldpost
