#pragma once

#include "common/protocol/messages.hpp"
#include "common/records/points.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

struct HostRequest {
  PublicKey host;
  PublicKey donor;
  std::string address;
  WorkRequest details;
};

/// What the database says of a host that asks for work. All other writes wait while it is served,
/// so this takes one query.
struct Requester {
  /// What the request has already got, unless that has timed out.
  std::optional<TicketId> earlier_ticket;
  /// One that has timed out. As the host still asks, the reply never reached it.
  std::optional<TicketId> lost_ticket;
  /// Whether a result of this host has passed a full check.
  bool has_passed = false;
  /// Its tickets that are before their deadline, by device.
  std::map<std::string, std::int64_t> held;
  /// False for nearly all, which need no look at the drains.
  bool may_be_drained = false;
  /// Its donor's, with the tickets that expired here, and without the failures that were excused or
  /// that may be their project's.
  Standing standing;
  bool is_erased = false;
  /// Of the name that it gives, if its donor has given that before.
  std::optional<NameSalt> salt;
  bool is_on_probation = false;
  /// How many of the device's results audits have lately found wrong.
  std::int64_t errors = 0;
  /// Whether any audit wants one, from any device.
  bool may_find_replay = false;

  [[nodiscard]] bool is_newcomer() const { return !has_passed && !standing.earns_bonus(); }
};

Requester read_requester(Transaction& tx, const HostRequest& request, Time now);

}  // namespace foldpost
