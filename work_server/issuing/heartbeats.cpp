#include "work_server/issuing/heartbeats.hpp"

#include "common/server/journal/journal_table.hpp"
#include "work_server/issuing/drains.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

struct TicketStanding {
  /// Its trajectory has moved on, or has gone back.
  bool is_superseded = false;
  bool is_open = false;
  /// False for nearly every heartbeat, which then needs no other query.
  bool may_be_unwanted = false;
};

TicketStanding read_standing(Transaction& tx, const Ticket& ticket) {
  const Unit& unit = ticket.unit;
  return tx
      .rows_as<TicketStanding>(R"sql(
      SELECT coalesce(gen > $6 OR rewound_at > $7, false), EXISTS (SELECT FROM open_tickets WHERE id = $4),
        halted IS NOT NULL OR EXISTS (SELECT FROM project_queues WHERE project = $1 AND given_up)
        OR EXISTS (SELECT FROM drains WHERE host = $5)
        OR EXISTS (SELECT FROM failing_devices WHERE host = $5 AND project = '')
      FROM (SELECT) AS one_row LEFT JOIN trajectories ON (project, run, clone) = ($1, $2, $3))sql",
                               unit.project, unit.run, unit.clone, ticket.id, ticket.host, unit.gen,
                               ticket.issued_at)
      .at(0);
}

std::optional<std::string> why_unwanted(Transaction& tx, const Ticket& ticket, Time now) {
  return drains::why_drained(tx, ticket.host, ticket.device, now)
      .transform([](const RetryAfter& rest) { return rest.reason; })
      .or_else([&] { return trajectories::why_unwanted(tx, ticket.unit); });
}

}  // namespace

HeartbeatReply HeartbeatRoute::answer(Transaction& tx, const PublicKey& host,
                                      const Heartbeat& heartbeat) const {
  const auto record = journal_table::ticket(tx, heartbeat.ticket);
  // A restored server may not have its ticket back yet, and the unit may still be needed.
  if (!record) return {.next_in = interval};
  const auto ticket = record->peek<Ticket>();
  if (ticket.host != host) {
    throw HttpError(Status::forbidden, "the ticket was issued to another host");
  }
  require_between("steps", heartbeat.steps, 0, ticket.unit.steps);
  newcomers.note_heartbeat(ticket.id);
  const TicketStanding standing = read_standing(tx, ticket);
  const bool superseded = standing.is_superseded && !ticket.unit.replay;
  const Time now = clock.now();
  HeartbeatReply reply = answer_heartbeat(ticket, superseded, interval, now);
  if (standing.is_open) {
    const auto drained = standing.may_be_unwanted ? why_unwanted(tx, ticket, now) : std::nullopt;
    reply = scheduler.with([&](Scheduler& locked) {
      return locked.beat(ticket, heartbeat.steps, superseded, drained, now);
    });
  }
  reply.age = now - ticket.issued_at;
  return reply;
}

Task<Response> HeartbeatRoute::post_heartbeat(Request& request) const {
  const PublicKey host = request.caller();
  const auto beat = co_await admission.read<Heartbeat>(request);
  request.about = fmt::format("ticket {}: ", beat.message.ticket);
  co_return json_response(
      co_await database.query([&](Transaction& tx) { return answer(tx, host, beat.message); }));
}

void HeartbeatRoute::add_to(Router& router) const {
  router.add("POST", route::kHeartbeats, &HeartbeatRoute::post_heartbeat, *this);
}

}  // namespace foldpost
