#pragma once

#include <prometheus/registry.h>

#include <stop_token>

#include "common/protocol/staff_messages.hpp"
#include "common/server/journal/seals.hpp"
#include "common/server/staff/staff_member.hpp"

namespace foldpost {

/// What a work server or a collector adds to the status, the audit and the clean-up.
class ServerRole {
 public:
  virtual ~ServerRole() = default;

  virtual void add_status(Transaction& tx, ServerStatus& status) = 0;
  /// Leaves in `status` only what a key that is limited to a group may work on.
  virtual void limit_status(Transaction& /*tx*/, const StaffMember& /*member*/,
                            ServerStatus& /*status*/) {}
  /// Called every second, so it must be quick.
  virtual void add_warnings(Transaction& /*tx*/, std::vector<Warning>& /*warnings*/) {}
  virtual void audit(Transaction& /*tx*/, AuditReport& /*report*/) {}
  /// Called every few seconds, on a thread that may block.
  virtual void clean_up(const std::stop_token& /*stop*/) {}

  /// Whether it has read the journal as far as a seal, and so needs none of that seal's records.
  virtual bool has_read_to(Transaction& /*tx*/, std::int64_t /*position*/) { return true; }
  /// The tickets of `local` are about to leave the database. `sealed` is what their segment has.
  virtual void prune(Transaction& /*tx*/, const seals::Listed& /*listed*/, const Segment& /*local*/,
                     const Segment& /*sealed*/) {}

  /// Served with the metrics that come from the status.
  prometheus::Registry metrics;
};

}  // namespace foldpost
