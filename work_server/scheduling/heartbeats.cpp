#include "work_server/scheduling/heartbeats.hpp"

#include "work_server/projects/steering.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/drains.hpp"
#include "work_server/scheduling/open_tickets.hpp"

namespace foldpost {

Task<HeartbeatReply> take_heartbeat(Node& node, SharedScheduler& scheduler, PublicKey host,
                                    Heartbeat heartbeat) {
  const Duration interval = node.folder.settings.heartbeat_interval;
  co_return co_await node.database.glance([&](Transaction& tx) -> HeartbeatReply {
    const auto record = Journal::ticket(tx, heartbeat.ticket);
    // A restored server may not have its ticket back yet, and the unit may still be needed.
    if (!record) return {.next_in = interval};
    const auto ticket = record->peek<Ticket>();
    if (ticket.host != host) {
      throw net::HttpError(net::Status::forbidden, "the ticket was issued to another host");
    }
    require_between("steps", heartbeat.steps, 0, ticket.unit.steps);
    const auto head = trajectories::head_of(tx, ticket.unit);
    const bool superseded = head && head->gen > ticket.unit.gen;
    const Time now = node.clock.now();
    HeartbeatReply reply = answer_heartbeat(ticket, superseded, interval, now);
    if (open_tickets::contains(tx, ticket.id)) {
      const auto drained = drains::why_drained(tx, host, ticket.device, now)
                               .transform([](const RetryAfter& rest) { return rest.reason; })
                               .or_else([&] { return steering::why_unwanted(tx, ticket.unit); });
      reply = scheduler.with([&](Scheduler& locked) {
        return locked.beat(ticket, heartbeat.steps, superseded, drained, now);
      });
    }
    if (heartbeat.with_age.value_or(false)) reply.age = now - ticket.issued_at;
    return reply;
  });
}

}  // namespace foldpost
