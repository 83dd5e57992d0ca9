#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

/// Reads a request whose body is a record that the caller has signed, and checks that.
Task<Admission::Admitted<Envelope>> read_own_record(net::Request& request, Admission& admission,
                                                    const Identity& self, Peers& peers);

}  // namespace foldpost
