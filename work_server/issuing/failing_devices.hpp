#pragma once

// Devices that fail unit after unit are drained, but for a trial now and then.

#include "common/protocol/messages.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::failing_devices {

/// How long after the last of `failures` in a row a device gets no unit.
Duration rest_after(std::int64_t failures);

/// Counts a verdict on one of our tickets.
void note_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                  const Manifest& manifest);
/// The ticket's failure was not its device's fault after all.
void excuse(Transaction& tx, const Ticket& ticket);

/// Set while the device may have no unit.
std::optional<RetryAfter> why_resting(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now);

/// Those that have failed often enough to rest, by host and device.
std::vector<std::pair<PublicKey, std::string>> suspects(Transaction& tx);
/// Without `device`, all of the host's.
void pardon(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device);

}  // namespace foldpost::failing_devices
