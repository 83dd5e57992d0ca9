#include "client/delivery/outbox.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/courier.hpp"
#include "common/delivery/second_copy.hpp"

namespace foldpost {

using Ending = Dispatcher::Ending;

Outbox::Outbox(const Parts& parts)
    : parts_(parts), thread_(std::bind_front(&Outbox::dispatch, this)) {}

void Outbox::add(const Parcel& parcel) {
  const std::scoped_lock lock(mutex_);
  if (!parcels_.emplace(parcel.ticket->id, parcel).second) return;
  dispatcher_.add(parcel.ticket->id, parcel.ticket->origin);
  ++tally_.waiting;
  parts_.changed.raise();
}

Outbox::Tally Outbox::tally() const {
  const std::scoped_lock lock(mutex_);
  return tally_;
}

void Outbox::dispatch(const std::stop_token& stop) {
  std::map<std::string, std::jthread> couriers;
  while (!stop.stop_requested()) {
    const auto seen = parts_.changed.mark();
    std::unique_lock lock(mutex_);
    const Instant now = parts_.clock.steady();
    const ServerWaits waits = parts_.servers.health.waits();
    const auto next =
        parts_.servers.network.why_closed()
            ? std::nullopt
            : dispatcher_.start(*parts_.servers.directory.current(), waits, now, random_);
    if (next) {
      Parcel parcel = parcels_.at(next->ticket);
      parcel.can_send_part = true;
      lock.unlock();
      couriers[next->server] =
          std::jthread(std::bind_front(&Outbox::attempt, this), *next, std::move(parcel));
    } else {
      const Duration idle = std::min(until_next_try(waits, now, now),
                                     until_next_try(dispatcher_.declined_waits(), now, now));
      lock.unlock();
      parts_.changed.wait(seen, idle, stop);
    }
  }
}

Delivery Outbox::send(const Parcel& parcel, const std::string& server,
                      const std::stop_token& stop) {
  const TicketId& id = parcel.ticket->id;
  const Transfers::Entry transfer(parts_.transfers, {.ticket = id,
                                                     .unit = parcel.ticket->unit.describe(),
                                                     .upload = true,
                                                     .server = server,
                                                     .bytes = total_size(parcel.manifest->files)});
  ServerLink link = parts_.servers.link_to(server, stop);
  const fs::path folder = parts_.units.work_folder(id);
  std::optional<std::int64_t> resumed_at;
  Delivery answer = deliver(
      parcel, [&](const FileRef& file) { return os::ReadableFile(folder / file.name); }, link,
      [&](std::int64_t offset) {
        resumed_at = resumed_at.value_or(offset);
        transfer.reach(offset);
      });
  // A line that keeps breaking, but gets further each time, is no reason for ever longer waits.
  const std::scoped_lock lock(mutex_);
  if (std::int64_t& furthest = furthest_[id]; resumed_at > furthest) {
    furthest = resumed_at.value_or(0);
    parts_.servers.health.succeeded(server);
  }
  return answer;
}

void Outbox::attempt(const std::stop_token& stop, const Dispatcher::Attempt& attempt,
                     const Parcel& parcel) {
  const Delivery answer = send(parcel, attempt.server, stop);
  if (stop.stop_requested() && std::holds_alternative<RetryAfter>(answer)) return;

  Ending ending = Ending::failed;
  try {
    ending = take_answer(parcel, attempt.server, answer);
  } catch (const std::exception& failure) {
    parts_.servers.health.failed(attempt.server, "save a receipt", failure.what(), std::nullopt,
                                 attempt.ticket);
  }
  const std::scoped_lock lock(mutex_);
  dispatcher_.finish(attempt, ending, parts_.clock.steady(), random_, requested_wait(answer));
  if (ending == Ending::settled) {
    parcels_.erase(attempt.ticket);
    furthest_.erase(attempt.ticket);
    --tally_.waiting;
    ++(std::holds_alternative<Signed<Receipt>>(answer) ? tally_.receipts : tally_.refusals);
  }
  parts_.changed.raise();
}

Ending Outbox::take_answer(const Parcel& parcel, const std::string& server,
                           const Delivery& answer) {
  const Ticket& ticket = *parcel.ticket;
  const Ending ending = Dispatcher::ending_of(answer);
  if (const auto* retry = std::get_if<RetryAfter>(&answer)) {
    const std::string doing =
        fmt::format("return {} to {} (the result is kept)", ticket.unit.describe(), server);
    ending == Ending::declined
        ? spdlog::warn("ticket {}: cannot {}: {}", ticket.id, doing, retry->reason)
        : parts_.servers.call_failed(server, doing, retry->reason, retry->after, ticket.id);
    return ending;
  }
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&answer)) {
    const bool keeps_copy =
        (*receipt)->steps > 0 &&
        !collectors_of(*parts_.servers.directory.current(), ticket.origin).empty();
    parts_.history.add(parts_.units.settle(parcel, *receipt, keeps_copy));
    spdlog::info("{}: receipt from {} for {}{}", ticket.label(), (*receipt)->server,
                 count_of((*receipt)->points, "point"),
                 (*receipt)->no_bonus
                     ? fmt::format(" (no bonus: {})", printable(*(*receipt)->no_bonus))
                     : "");
  } else {
    const auto& refusal = std::get<Signed<Refusal>>(answer);
    parts_.history.add(parts_.units.settle(parcel, refusal));
    spdlog::error("{}: refused by {}: {}", ticket.label(), refusal->server,
                  printable(refusal->reason));
  }
  parts_.servers.health.succeeded(server);
  return ending;
}

}  // namespace foldpost
