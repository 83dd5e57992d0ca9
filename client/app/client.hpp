#pragma once

#include "client/units/client_folder.hpp"

namespace foldpost {

/// One stretch of running, and what ends it beside a stop request.
struct Term {
  /// These are as in a RunRequest.
  std::optional<std::int64_t> units;
  std::optional<std::string> device;
  bool exits_when_idle = false;
  bool hands_back_on_stop = false;
  /// When to stop asking for units, when to hand them back, and when to give up returning them.
  std::optional<Instant> last_ticket_at;
  std::optional<Instant> hand_back_at;
  std::optional<Instant> exit_by;
  /// Nobody is there to mend anything, so it throws rather than wait.
  bool is_unattended = false;
  std::string page_secret;
};

/// Says whether it ended early because a GPU has appeared, and should be begun again.
bool run_term(const Term& term, const ClientFolder& folder, os::Disk& disk,
              const std::stop_token& stop);

}  // namespace foldpost
