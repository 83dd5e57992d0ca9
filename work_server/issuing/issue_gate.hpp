#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/peers/drain.hpp"

namespace foldpost {

/// Whether the server issues any units at all. Any thread may call it.
struct IssueGate {
  const Identity& self;
  const Drain& drain;
  Peers& peers;
  const Admission& admission;

  [[nodiscard]] std::optional<std::string> why_closed() const {
    if (self.is_retired()) return "its key is retired";
    if (drain.since()) return kDrainedReason;
    if (!peers.agree_that_we_lack_nothing()) return "it is catching up with the other servers";
    return admission.lasting_disk_trouble();
  }
};

}  // namespace foldpost
