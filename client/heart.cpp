#include "client/heart.hpp"

#include <spdlog/spdlog.h>

#include "client/room.hpp"

namespace foldpost {
namespace {

/// Until the origin has said how often.
constexpr Duration kUsualInterval = 5min;
constexpr Duration kShortestInterval = 1s;

}  // namespace

Heart::Heart(Host& host, const Ticket& ticket, Time taken_at)
    : host_(host),
      ticket_(ticket),
      issued_at_(host.clock.steady() - std::max(host.clock.now() - taken_at, Duration::zero())) {}

void Heart::note_steps(std::int64_t steps) {
  steps_ = steps;
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&Heart::beat, this));
}

bool Heart::is_asked_back() const {
  return asked_back_;
}

Duration Heart::age() const {
  return host_.clock.steady() - issued_at_.load();
}

void Heart::beat(const std::stop_token& stop) {
  for (Duration interval = kUsualInterval; !stop.stop_requested(); os::pause_for(interval, stop)) {
    try {
      if (!host_.servers.may_try(ticket_.origin) || !may_spend_on_extras(host_)) continue;
      const auto reply =
          host_.link_to(ticket_.origin, stop)
              .post<HeartbeatReply>(
                  route::kHeartbeats,
                  Heartbeat{.ticket = ticket_.id, .steps = steps_, .with_age = true});
      interval = std::max(reply.next_in, kShortestInterval);
      if (reply.age) issued_at_ = host_.clock.steady() - *reply.age;
      host_.servers.succeeded(ticket_.origin);
      if (!reply.hand_back) continue;
      spdlog::info("{}: handing it back, as {}", ticket_.label(), printable(*reply.hand_back));
      asked_back_ = true;
      return;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      host_.call_failed(ticket_.origin,
                        fmt::format("report progress to {} (the unit goes on)", ticket_.origin),
                        failure.what(), requested_wait(failure), ticket_.id);
    }
  }
}

}  // namespace foldpost
