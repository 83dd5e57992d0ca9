#include "tests/sim/server.hpp"

namespace foldpost::sim {
namespace {

struct Attempt : std::enable_shared_from_this<Attempt> {
  Attempt(Machine& from, Server& to, Network& its_network, const Parcel& result,
          std::string its_files, std::function<void(Delivery)> on_done)
      : sender(from),
        server(to),
        network(its_network),
        parcel(result),
        files(std::move(its_files)),
        handover(result),
        done(std::move(on_done)) {}

  void send(const Call& call) {
    const auto self = shared_from_this();
    sender.world.call(
        sender, server,
        [self, call](const Respond& respond) { self->server.serve(self->sender, call, respond); },
        [self](const Answer& answer) { self->take(answer); });
  }

  void take(const Answer& answer) {
    if (const auto* failure = std::get_if<RetryAfter>(&answer)) {
      done(*failure);
      return;
    }
    const OfferReply reply = wrong_reply().value_or(decode_reply(std::get<std::string>(answer)));
    if (const auto* retry = std::get_if<RetryAfter>(&reply);
        retry != nullptr && retry->only_this_result)
      ++sender.world.tally["uploads put off"];
    auto step = handover.next(reply, *network.listed());
    if (const auto* more = std::get_if<SendFrom>(&step)) {
      if (more->offset > 0) ++sender.world.tally["uploads resumed"];
      send({.method = "PUT",
            .path = fmt::format(route::kResult, parcel.manifest.hash()),
            .offset = more->offset,
            .body = files.substr(more->offset)});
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
  Network& network;
  Parcel parcel;
  std::string files;
  Handover handover;
  std::function<void(Delivery)> done;
};

}  // namespace

void deliver(Machine& sender, Server& server, Network& network, const Parcel& parcel,
             std::string files, std::function<void(Delivery)> done) {
  std::make_shared<Attempt>(sender, server, network, parcel, std::move(files), std::move(done))
      ->send({.method = "POST", .path = route::kOffers, .body = encode(parcel.offer())});
}

}  // namespace foldpost::sim
