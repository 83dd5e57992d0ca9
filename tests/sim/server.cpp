#include "tests/sim/server.hpp"

#include <ranges>

#include "common/records/trust.hpp"

namespace foldpost::sim {
namespace {

constexpr Duration kIdleCheck = 30s;

struct Page {
  std::vector<Envelope> records;
  Time now;
};

}  // namespace

const Signed<Directory>& Network::listed() const {
  if (!directory) throw Error("the network has no directory yet");
  return *directory;
}

Server::Server(World& its_world, Network& network, const std::string& its_name)
    : Machine(its_world, its_name, its_name),
      network_(network),
      requests_per_second_(world.chance(0.5) ? 100 : 0.05),
      upload_places_(world.between<std::int64_t>(1, 3)),
      memory_(fresh_memory()) {}

Server::Memory Server::fresh_memory() const {
  return {.pacer = Pacer(requests_per_second_),
          .uploads = Slots("uploads", {.total = upload_places_, .per_address = 2, .per_host = 1})};
}

void Server::start() {
  memory_ = fresh_memory();
  for (const auto& [other, peer] : network_.servers) {
    if (other == name) continue;
    follow(*peer);
    if (network_.listed()->find(other)->is_collected_by(name)) forward_round(other);
  }
  validate();
}

RecordSigner Server::signer(const std::string& origin) {
  const auto offset = memory_.peers[origin].clock.offset(calendar(), world.now());
  return {.server = name,
          .key = key,
          .directory = network_.listed(),
          .now = calendar() + offset.value_or(0s)};
}

bool Server::append(const Envelope& record) {
  const auto id = ticket_of(record);
  if (!id || !disk.known.insert(record.hash()).second) return false;
  disk.journal.push_back(record);
  disk.histories[*id].add(record);
  disk.ledger.erase(*id);
  if (const auto entry = settle(disk.histories[*id])) disk.ledger[*id] = *entry;
  return true;
}

std::optional<Hash> Server::held_manifest(const TicketId& id) {
  if (!disk.results.contains(id)) return std::nullopt;
  return disk.results.at(id).parcel.manifest.hash();
}

std::int64_t Server::count_forwards_waiting() {
  return std::ranges::count_if(disk.results | std::views::values, [&](const Held& held) {
    return held.was_forwarded && !held.settled;
  });
}

void Server::note_returned(const Ticket& ticket) {
  throw Violation("{} has forgotten its ticket {}", name, ticket.id);
}

void Server::hold(const Parcel& parcel, const Signed<Receipt>& receipt) {
  const Ticket& ticket = *parcel.ticket;
  const Held held{
      .parcel = {.ticket = parcel.ticket, .manifest = parcel.manifest, .receipt = receipt},
      .accepted_at = signer(ticket.origin).now,
      .was_forwarded = parcel.receipt.has_value()};
  expect(disk.results.emplace(ticket.id, held).second, "{} takes two results for ticket {}", name,
         ticket.id);
  Truth& truth = network_.results.at(parcel.manifest.hash());
  if (!truth.first_accepted) truth.first_accepted = world.true_time();
  if (clock_error != network_.servers.at(ticket.origin)->clock_error) {
    const bool measured =
        memory_.peers[ticket.origin].clock.offset(calendar(), world.now()).has_value();
    ++world.tally[measured ? "receipts timed by the origin's clock" : "receipts timed blindly"];
    truth.timed_blindly = truth.timed_blindly || !measured;
  }
}

std::optional<RetryAfter> Server::pace(const Machine& sender) {
  const Instant now = world.now();
  auto retry = network_.servers.contains(sender.name) ? memory_.pacer.admit_forward(now)
                                                      : memory_.pacer.admit_host(now, world.random);
  if (retry) {
    ++world.tally["requests paced"];
    expect(retry->after >= 1s && retry->after <= 1h, "{} names no fit wait", name);
    return retry;
  }
  constexpr Duration kWindow = 5min;
  std::erase_if(memory_.admitted, [&](Instant then) { return now - then > kWindow; });
  memory_.admitted.push_back(now);
  const double allowed = (1.1 * requests_per_second_ * (to_seconds(kWindow) + 2)) + 2;
  expect(static_cast<double>(memory_.admitted.size()) <= allowed, "{} exceeds its rate", name);
  return std::nullopt;
}

void Server::request_ticket(const Machine& host, const RequestId& request, const Respond& respond) {
  if (const auto retry = pace(host)) {
    respond(*retry);
    return;
  }
  if (!disk.tickets_by_request.contains(request)) {
    const Ticket ticket{
        .id = TicketId::from_bytes(sha256(name + request.hex()).bytes().substr(0, TicketId::kSize)),
        .request = request,
        .origin = name,
        .unit = {.steps = 1000, .frame_steps = 100},
        .host = host.key.public_key(),
        .name = host.name,
        .issued_at = calendar(),
        .timeout = kTimeout,
        .deadline = kDeadline,
        .limits = {.atoms = 1,
                   .moving_atoms = 1,
                   .max_velocity = 9,
                   .max_state_bytes = 999,
                   .max_bytes = 9999},
        .credit = {.base = 55'000,
                   .full_steps = 1000,
                   .bonus_k = 0.75,
                   .bonus_cap = 20,
                   .good_standing = true}};
    append(disk.tickets_by_request[request] = Signed<Ticket>::sign(ticket, key).envelope());
  }
  respond(encode(disk.tickets_by_request[request]));
}

void Server::receive(const Machine& sender, const Offer& offer, std::optional<std::int64_t> offset,
                     const Respond& respond) {
  if (const auto retry = offset ? std::nullopt : pace(sender)) {
    respond(*retry);
    return;
  }
  const auto parcel = authenticate(offer, sender.key.public_key(), name, *network_.listed());
  if (!parcel) {
    respond(encode_reply(signer(name).turn_away(offer, parcel.error())));
    return;
  }
  if (const auto answer = consider_offer(*this, signer(parcel->ticket->origin), *parcel)) {
    respond(encode_reply(*answer));
    return;
  }

  const Slots::Claim claim{.address = "a dormitory",
                           .host = sender.name,
                           .exempt = network_.servers.contains(sender.name)};
  if (auto retry = memory_.uploads.check(claim, world.now(), world.random)) {
    retry->only_this_result = true;
    ++world.tally["uploads put off"];
    respond(encode_reply(*retry));
    return;
  }
  if (!offset) {
    respond(
        encode_reply(SendFrom{.offset = disk.uploaded[{parcel->manifest.hash(), sender.name}]}));
    return;
  }
  memory_.uploads.take(claim);
  const std::int64_t counted = claim.exempt ? 0 : 1;
  expect((memory_.uploading += counted) <= upload_places_, "{} has too many uploads", name);
  const auto took = world.between<Duration>(100ms, 40s);
  after(took, [=, this, &sender] {
    memory_.uploads.give_back(claim, took);
    memory_.uploading -= counted;
    respond(finish_upload(sender, *parcel, *offset));
  });
}

Answer Server::finish_upload(const Machine& sender, const Parcel& parcel, std::int64_t offset) {
  const std::pair place(parcel.manifest.hash(), sender.name);
  std::int64_t& stored = disk.uploaded[place];
  if (offset != stored) return encode_reply(SendFrom{.offset = stored});
  if (world.strikes("uploads cut", 0.15)) {
    stored = world.between(stored, total_size(parcel.manifest->files));
    return RetryAfter{.reason = "the line broke"};
  }
  disk.uploaded.erase(place);
  if (world.strikes("uploads garbled", 0.05))
    return encode_reply(SendFrom{.reason = "a wrong hash"});
  const auto fault = inspect_state(parcel, network_.results.at(parcel.manifest.hash()).state);
  return encode_reply(conclude_offer(*this, signer(parcel.ticket->origin), parcel, fault));
}

void Server::follow(Server& peer) {
  const auto serve = [&peer, from = disk.cursors[peer.name]](const Respond& respond) {
    const auto news = peer.disk.journal | std::views::drop(from) | std::views::take(7);
    respond(encode(Page{.records = {std::from_range, news}, .now = peer.calendar()}));
  };
  world.call(*this, peer, serve, [this, &peer](const Answer& answer) {
    Peer& known = memory_.peers[peer.name];
    known.reachable = std::holds_alternative<std::string>(answer);
    if (!known.reachable) {
      known.wait.fail(world.now(), world.random);
      after(known.wait.remaining(world.now()), [this, &peer] { follow(peer); });
      return;
    }
    const auto page = decode<Page>(std::get<std::string>(answer));
    known.wait.succeed();
    known.clock.measure(page.now, calendar(), world.now());
    for (const Envelope& record : page.records) {
      ++disk.cursors[peer.name];
      if (disk.known.contains(record.hash())) continue;
      const auto& ticket = disk.histories[ticket_of(record).value_or(TicketId())].ticket;
      check_record(record, ticket ? &ticket->record : nullptr, *network_.listed());
      append(record);
    }
    after(page.records.empty() ? kIdleCheck : 0s, [this, &peer] { follow(peer); });
  });
}

void Server::forward_round(const std::string& origin) {
  const Time now = signer(origin).now;
  std::vector<Held*> round;
  for (Held& held : disk.results | std::views::values) {
    if (held.parcel.ticket->origin == origin && !held.settled && held.not_before <= now) {
      round.push_back(&held);
    }
  }
  if (round.empty()) {
    after(kIdleCheck, [this, origin] { forward_round(origin); });
    return;
  }
  std::ranges::stable_sort(
      round, {}, [](Held* held) { return std::max(held->accepted_at, held->not_before); });
  round.resize(std::min(std::ssize(round), memory_.peers[origin].pace.round_size()));

  const auto answers = std::make_shared<std::map<std::size_t, Delivery>>();
  const auto finish = [=, this] {
    Peer& peer = memory_.peers[origin];
    peer.pace.finish_round(*answers | std::views::values | std::ranges::to<std::vector>(),
                           world.now(), world.random);
    for (const auto& [each, answer] : *answers) {
      expect(!std::holds_alternative<Signed<Refusal>>(answer), "{} refuses a forward", origin);
      if (const auto* receipt = std::get_if<Signed<Receipt>>(&answer)) {
        append(receipt->envelope());
        round[each]->settled = true;
        ++world.tally["results forwarded"];
      } else if (peer.pace.should_put_off(std::get<RetryAfter>(answer), peer.reachable)) {
        round[each]->not_before = signer(origin).now + ForwardPace::kPutOffFor;
      }
    }
    after(peer.pace.wait().remaining(world.now()), [this, origin] { forward_round(origin); });
  };
  for (std::size_t each = 0; each < round.size(); ++each) {
    deliver(*this, *network_.servers.at(origin), network_, round[each]->parcel,
            [=](Delivery answer) {
              answers->emplace(each, std::move(answer));
              if (answers->size() == round.size()) finish();
            });
  }
}

void Server::validate() {
  for (auto& [id, held] : disk.results) {
    if (held.settled || held.parcel.ticket->origin != name) continue;
    const Hash& manifest = held.parcel.manifest.hash();
    const Outcome outcome =
        network_.results.at(manifest).has_bad_frames ? Outcome::invalid : Outcome::used;
    append(signer(name).judge(id, manifest, disk.histories[id], outcome, std::nullopt).envelope());
    held.settled = true;
  }
  after(world.between<Duration>(1s, 2min), [this] { validate(); });
}

}  // namespace foldpost::sim
