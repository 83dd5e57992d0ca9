#pragma once

// Hosts and devices that get no units.

#include "common/protocol/messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::drains {

/// Without `device`, all of the host's.
void add(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device,
         const std::optional<std::string>& reason);
/// Also forgets the failures. Throws BadInput for one device of a host that is drained as a whole.
void remove(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device);

/// Set while staff, or its own failures, have it drained.
std::optional<RetryAfter> why_drained(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now);
/// The same for all, by host and device. An empty device stands for the whole host.
std::map<std::pair<PublicKey, std::string>, std::string> all(Transaction& tx, Time now);

/// Set if the host or the device holds as many tickets as it may. `held` is the host's, by device.
std::optional<std::string> why_hoarding(const std::map<std::string, std::int64_t>& held,
                                        const std::string& device, std::int64_t max_for_host);

struct Drained {
  PublicKey host;
  /// Empty for all.
  std::string device;
  std::optional<std::string> reason;
};
std::vector<Drained> by_staff(Transaction& tx);

}  // namespace foldpost::drains
