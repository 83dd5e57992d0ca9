#pragma once

#include <map>
#include <mutex>

#include "common/server/node.hpp"

namespace foldpost {

/// Answers a heartbeat. `superseded`: the trajectory has moved on without this unit.
HeartbeatReply answer_heartbeat(const Ticket& ticket, bool superseded, Duration interval, Time now);

/// Hosts' progress reports. They are kept in memory only, and cost no commit.
class Heartbeats {
 public:
  explicit Heartbeats(Node& node);

  Task<HeartbeatReply> beat(PublicKey host, Heartbeat heartbeat);
  [[nodiscard]] std::int64_t steps_in_progress(const ProjectId& project);

 private:
  struct Report {
    ProjectId project;
    std::int64_t steps = 0;
    Instant stale_at;
  };

  void remember(const Ticket& ticket, std::int64_t steps);

  Node& node_;
  std::mutex mutex_;
  std::map<TicketId, Report> reports_;
  Instant next_pruning_;
};

}  // namespace foldpost
