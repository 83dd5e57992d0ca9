#include "common/delivery/dispatcher.hpp"

#include <algorithm>

namespace foldpost {

void note_failure(Backoff& wait, std::optional<Duration> requested, Instant now, Random& random) {
  if (wait.remaining(now) == Duration::zero()) wait.fail(now, random, requested);
}

std::optional<Duration> requested_wait(const Delivery& answer) {
  const auto* retry = std::get_if<RetryAfter>(&answer);
  return retry != nullptr ? retry->after : std::nullopt;
}

Dispatcher::Ending Dispatcher::ending_of(const Delivery& answer) {
  const auto* retry = std::get_if<RetryAfter>(&answer);
  if (retry == nullptr) return Ending::settled;
  return retry->only_this_result.value_or(false) ? Ending::declined : Ending::failed;
}

void Dispatcher::add(const TicketId& ticket, std::string origin) {
  queue_.push_back({.ticket = ticket, .origin = std::move(origin)});
}

std::optional<Dispatcher::Attempt> Dispatcher::start(const Directory& directory,
                                                     const ServerWaits& waits, Instant now,
                                                     Random& random) {
  for (Waiting& result : queue_) {
    if (result.in_flight) continue;
    if (auto server = choose_server(result, directory, waits, now, random)) {
      result.in_flight = true;
      busy_.insert(*server);
      return Attempt{.ticket = result.ticket, .server = *std::move(server)};
    }
  }
  return std::nullopt;
}

std::optional<std::string> Dispatcher::choose_server(Waiting& result, const Directory& directory,
                                                     const ServerWaits& waits, Instant now,
                                                     Random& random) const {
  const ServerEntry* origin = directory.find(result.origin);
  if (origin == nullptr) return std::nullopt;
  const auto wait_of = [&](const std::string& server) {
    const auto found = waits.find(server);
    return found == waits.end() ? Backoff() : found->second;
  };
  // A healthy origin that is only taking another of our results is worth queueing for.
  if (busy_.contains(origin->name) && wait_of(origin->name).failures() == 0) return std::nullopt;

  std::vector<std::string> servers = origin->collectors;
  std::ranges::shuffle(servers, random);
  servers.insert(servers.begin(), origin->name);
  std::erase_if(servers, [&](const std::string& server) {
    const ServerEntry* entry = directory.find(server);
    return entry == nullptr || entry->retired() || busy_.contains(server) ||
           wait_of(server).remaining(now) > Duration::zero() ||
           (result.declined_by.contains(server) &&
            declined_waits_.at(server).remaining(now) > Duration::zero());
  });
  if (servers.empty()) return std::nullopt;
  const auto untried = std::ranges::find_if(
      servers, [&](const std::string& server) { return !result.tried.contains(server); });
  if (untried != servers.end()) return *untried;
  result.tried.clear();
  return servers.front();
}

void Dispatcher::finish(const Attempt& attempt, Ending ending, Instant now, Random& random,
                        std::optional<Duration> requested) {
  busy_.erase(attempt.server);
  const auto result = std::ranges::find(queue_, attempt.ticket, &Waiting::ticket);
  if (ending == Ending::declined) {
    for (Waiting& each : queue_) {
      if (requested || each.ticket == attempt.ticket) each.declined_by.insert(attempt.server);
    }
    declined_waits_[attempt.server].fail(now, random, requested);
  }
  if (ending == Ending::settled) {
    if (result->declined_by.contains(attempt.server)) declined_waits_[attempt.server].succeed();
    queue_.erase(result);
    return;
  }
  result->in_flight = false;
  result->tried.insert(attempt.server);
  // To the back, so that a result which nobody will take does not block the rest.
  queue_.splice(queue_.end(), queue_, result);
}

}  // namespace foldpost
