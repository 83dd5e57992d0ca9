#include "client/compute/heartbeat_sender.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

/// Until the origin has said how often.
constexpr Duration kUsualInterval = 5min;
constexpr Duration kShortestInterval = 1s;

}  // namespace

HeartbeatSender::HeartbeatSender(const os::Clock& clock, Servers& servers, const SpaceBudget& space,
                                 const Ticket& ticket, Time taken_at)
    : clock_(clock),
      servers_(servers),
      space_(space),
      ticket_(ticket),
      issued_at_(clock.steady() - std::max(clock.now() - taken_at, Duration::zero())) {}

void HeartbeatSender::note_steps(std::int64_t steps) {
  steps_ = steps;
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&HeartbeatSender::beat, this));
}

void HeartbeatSender::beat(const std::stop_token& stop) {
  for (Duration interval = kUsualInterval; !stop.stop_requested(); os::pause_for(interval, stop)) {
    try {
      if (!servers_.health.may_try(ticket_.origin) || !space_.may_spend_on_extras()) continue;
      const auto reply =
          servers_.link_to(ticket_.origin, stop)
              .post<HeartbeatReply>(route::kHeartbeats,
                                    Heartbeat{.ticket = ticket_.id, .steps = steps_});
      interval = std::max(reply.next_in, kShortestInterval);
      if (reply.age) issued_at_ = clock_.steady() - *reply.age;
      servers_.health.succeeded(ticket_.origin);
      if (!reply.hand_back) continue;
      spdlog::info("{}: handing it back, as {}", ticket_.label(), printable(*reply.hand_back));
      asked_back_ = true;
      return;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      servers_.call_failed(ticket_.origin,
                           fmt::format("report progress to {} (the unit goes on)", ticket_.origin),
                           failure.what(), requested_wait(failure), ticket_.id);
    }
  }
}

}  // namespace foldpost
