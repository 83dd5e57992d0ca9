#include "work_server/scheduling/heartbeats.hpp"

#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr int kMissedBeatsToForget = 3;

}  // namespace

HeartbeatReply answer_heartbeat(const Ticket& ticket, bool superseded, Duration interval,
                                Time now) {
  // A host's clock is not to be trusted, so we watch its deadline for it.
  HeartbeatReply reply{.next_in = std::min(interval, ticket.deadline / 20)};
  const Duration left = ticket.issued_at + ticket.deadline - now;
  if (left < Duration::zero()) {
    reply.hand_back = "its deadline has passed";
  } else if (ticket.unit.divisible && superseded) {
    reply.hand_back = "another host has finished it";
  } else if (ticket.unit.divisible && left < 2 * reply.next_in) {
    reply.hand_back = "its deadline is near";
  }
  return reply;
}

Heartbeats::Heartbeats(Node& node) : node_(node) {
  node_.journal.observe(
      [this](Transaction& /*tx*/, const Envelope& /*record*/, const TicketHistory& history) {
        const std::scoped_lock lock(mutex_);
        if (history.ticket) reports_.erase(history.ticket->record.id);
      });
}

Task<HeartbeatReply> Heartbeats::beat(PublicKey host, Heartbeat heartbeat) {
  const Duration interval = node_.folder.settings.heartbeat_interval;
  co_return co_await node_.database.read([&](Transaction& tx) -> HeartbeatReply {
    const auto record = Journal::ticket(tx, heartbeat.ticket);
    // A restored server may not have its ticket back yet, and the unit may still be needed.
    if (!record) return {.next_in = interval};
    const auto ticket = record->peek<Ticket>();
    if (ticket.host != host) {
      throw net::HttpError(net::Status::forbidden, "the ticket was issued to another host");
    }
    require_between("steps", heartbeat.steps, 0, ticket.unit.steps);
    remember(ticket, heartbeat.steps);
    const auto head = trajectories::head_of(tx, ticket.unit);
    const Time now = node_.clock.now();
    auto reply = answer_heartbeat(ticket, head && head->gen > ticket.unit.gen, interval, now);
    if (heartbeat.with_age.value_or(false)) reply.age = now - ticket.issued_at;
    return reply;
  });
}

void Heartbeats::remember(const Ticket& ticket, std::int64_t steps) {
  const Instant now = node_.clock.steady();
  const Duration lifetime = kMissedBeatsToForget * node_.folder.settings.heartbeat_interval;
  const std::scoped_lock lock(mutex_);
  reports_[ticket.id] = {
      .project = ticket.unit.project, .steps = steps, .stale_at = now + lifetime};
  if (now < next_pruning_) return;
  std::erase_if(reports_, [&](const auto& each) { return each.second.stale_at < now; });
  next_pruning_ = now + lifetime;
}

std::int64_t Heartbeats::steps_in_progress(const ProjectId& project) {
  const Instant now = node_.clock.steady();
  const std::scoped_lock lock(mutex_);
  std::int64_t steps = 0;
  for (const auto& [ticket, report] : reports_) {
    if (report.project == project && report.stale_at >= now) steps += report.steps;
  }
  return steps;
}

}  // namespace foldpost
