#pragma once

// A device that fails unit after unit of a project gets no more of them, but for a trial now and
// then. One that keeps failing what other devices pass gets no units at all.

#include <set>

#include "common/protocol/messages.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::failing_devices {

/// A device with fewer failures in a row is rested from nothing.
inline constexpr std::int64_t kFailuresOfOneProject = 3;

/// `blames_device` if the project is known to work, so that the failure also counts for all
/// projects.
void note_failure(Transaction& tx, const Ticket& ticket, bool blames_device, Time at);
void note_pass(Transaction& tx, const Ticket& ticket, Time at);
/// The ticket's failure was not its device's fault after all.
void excuse(Transaction& tx, const Ticket& ticket);

/// Set while the device may have no unit.
std::optional<RetryAfter> why_resting(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now);
std::set<ProjectId> projects_rested_from(Transaction& tx, const PublicKey& host,
                                         const std::string& device, Time now);
/// Those that have failed often enough to rest from all projects, by host and device.
std::vector<std::pair<PublicKey, std::string>> suspects(Transaction& tx);

/// Of the devices whose latest units of a project have failed.
struct Tally {
  std::int64_t failures = 0;
  std::int64_t donors = 0;
  std::int64_t rested_devices = 0;
};
Tally tally_of(Transaction& tx, const ProjectId& project);

/// Without `device`, all of the host's.
void pardon(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device);
void forget_project(Transaction& tx, const ProjectId& project);

}  // namespace foldpost::failing_devices
