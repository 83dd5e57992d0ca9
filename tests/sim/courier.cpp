#include "tests/sim/server.hpp"

namespace foldpost::sim {
namespace {

struct Attempt : std::enable_shared_from_this<Attempt> {
  Attempt(Machine& from, Server& to, const Network& its_network, const Parcel& result,
          std::function<void(Delivery)> on_done)
      : sender(from),
        server(to),
        network(its_network),
        parcel(result),
        handover(result),
        done(std::move(on_done)) {}

  void send(std::optional<std::int64_t> offset) {
    const auto self = shared_from_this();
    sender.world.call(
        sender, server,
        [self, offset](const Respond& respond) {
          self->server.receive(self->sender, self->parcel.offer(), offset, respond);
        },
        [self](const Answer& answer) { self->take(answer); });
  }

  void take(const Answer& answer) {
    if (const auto* failure = std::get_if<RetryAfter>(&answer)) {
      done(*failure);
      return;
    }
    const OfferReply reply = wrong_reply().value_or(decode_reply(std::get<std::string>(answer)));
    auto step = handover.next(reply, *network.listed());
    if (const auto* more = std::get_if<SendFrom>(&step)) {
      send(more->offset);
      return;
    }
    done(std::get<Delivery>(std::move(step)));
  }

  /// Validly signed, but no reason to drop this result.
  std::optional<OfferReply> wrong_reply() {
    World& world = sender.world;
    if (server.name != parcel.ticket->origin && world.strikes("refusals by a collector", 0.02)) {
      return Signed<Refusal>::sign(
          {.ticket = parcel.ticket->id, .manifest = parcel.manifest.hash(), .server = server.name},
          server.key);
    }
    if (world.strikes("receipts for another result", 0.02)) {
      return Signed<Receipt>::sign({.ticket = parcel.ticket->id, .server = server.name},
                                   server.key);
    }
    return std::nullopt;
  }

  Machine& sender;
  Server& server;
  const Network& network;
  Parcel parcel;
  Handover handover;
  std::function<void(Delivery)> done;
};

}  // namespace

void deliver(Machine& sender, Server& server, const Network& network, const Parcel& parcel,
             std::function<void(Delivery)> done) {
  std::make_shared<Attempt>(sender, server, network, parcel, std::move(done))->send(std::nullopt);
}

}  // namespace foldpost::sim
