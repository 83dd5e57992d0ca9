#include "tests/sim/host.hpp"

#include <cmath>

#include "common/delivery/second_copy.hpp"
#include "common/records/trust.hpp"
#include "common/science/state.hpp"

namespace foldpost::sim {

Host::Host(World& its_world, Network& network, const std::string& its_name,
           std::string_view key_name, std::int64_t units, Duration longest_unit)
    : Machine(its_world, its_name, key_name),
      network_(network),
      longest_unit_(longest_unit),
      units_left_(units) {}

void Host::start() {
  waits_.clear();
  alarms_.clear();
  is_sending_again_ = false;
  for (const auto& [server, saved] : saved_waits_) {
    waits_[server] = Backoff::restore(saved, world.now(), calendar());
    expect(waits_[server].remaining(world.now()) <= saved.remaining, "a restart lengthens a wait");
    // A calendar that has stepped may shorten a wait.
    if (owed_[server].clock_error != clock_error)
      owed_[server].until = world.now() + waits_[server].remaining(world.now());
  }
  dispatcher_ = {};
  for (const auto& [id, parcel] : waiting_) dispatcher_.add(id, parcel.ticket->origin);
  dispatch();
  ask_about_kept();
  computing_ ? compute() : fetch();
}

void Host::check_may_call(const std::string& server) {
  expect(world.now() >= owed_[server].until, "{} calls {} {} too soon", name, server,
         describe(owed_[server].until - world.now()));
}

void Host::note_success(const std::string& server) {
  waits_.erase(server);
  saved_waits_.erase(server);
  owed_.erase(server);
}

void Host::note_trouble(const std::string& server, std::optional<Duration> requested) {
  const Instant now = world.now();
  Owed& owed = owed_[server];
  owed.clock_error = clock_error;
  if (waits_[server].remaining(now) == 0s) {
    const Duration doubled =
        750ms * (std::int64_t{1} << std::min<std::int64_t>(owed.failures++, 9));
    owed.until = now + requested.value_or(doubled);
  }
  note_failure(waits_[server], requested, now, world.random);
  saved_waits_[server] = waits_[server].save(now, calendar());
  expect(waits_[server].remaining(now) <= std::max<Duration>(512s, owed.until - now),
         "{} waits too long for {}", name, server);
}

void Host::fetch() {
  if (units_left_ == 0) return;
  Server& server =
      *network_.servers.at(world.chance(0.5) ? network_.origins.front() : network_.origins.back());
  if (waits_[server.name].remaining(world.now()) > 0s) {
    after(10s, [this] { fetch(); });
    return;
  }
  check_may_call(server.name);
  const auto request = RequestId::from_bytes(
      sha256(fmt::format("{} {}", name, units_left_)).bytes().substr(0, RequestId::kSize));
  world.call(
      *this, server,
      [this, &server, request](const Respond& respond) {
        server.serve(*this, {.method = "POST", .path = route::kTickets, .body = encode(request)},
                     respond);
      },
      [this, &server](const Answer& answer) {
        if (const auto* retry = std::get_if<RetryAfter>(&answer)) {
          note_trouble(server.name, retry->after);
          fetch();
        } else {
          note_success(server.name);
          computing_ =
              trusted_ticket(decode<Envelope>(std::get<std::string>(answer)), *network_.listed());
          --units_left_;
          compute();
        }
        dispatch();
      });
}

void Host::compute() {
  const Duration longest =
      world.strikes("slow units", 0.08 * to_seconds(longest_unit_) / to_seconds(12min))
          ? 2 * Server::kDeadline
          : longest_unit_;
  after(world.between<Duration>(10s, longest), [this] {
    if (const auto ticket = std::exchange(computing_, std::nullopt)) {
      const bool cheats = accomplice != nullptr && world.strikes("second manifests", 0.5);
      finish(*ticket, cheats);
      if (cheats) accomplice->finish(*ticket, true);
    }
    fetch();
  });
}

void Host::finish(const Signed<Ticket>& ticket, bool is_one_of_two) {
  const bool has_nan = world.strikes("bad states", 0.05);
  const bool has_bad_frames = world.strikes("bad frames", 0.05);
  const std::string state = encode_state({.step = ticket->unit.steps,
                                          .box = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                                          .positions = {0, 0, has_nan ? NAN : 0},
                                          .velocities = {1, 1, 1}});
  const std::string frames = std::string(1000, 'f') + ticket->id.hex();
  files_.files.insert({{sha256(state), state}, {sha256(frames), frames}});
  const Manifest manifest{
      .ticket = ticket->id,
      .steps = ticket->unit.steps,
      .energies = Energies{},
      .engine = name,
      .files = {
          {.name = file_name::kState, .sha256 = sha256(state), .size = std::ssize(state)},
          {.name = file_name::kFrames, .sha256 = sha256(frames), .size = std::ssize(frames)}}};
  const Parcel parcel{.ticket = ticket, .manifest = Signed<Manifest>::sign(manifest, key)};
  network_.results.emplace(parcel.manifest.hash(),
                           Truth{.parcel = parcel,
                                 .has_bad_frames = has_bad_frames,
                                 .is_honest = !has_nan && !has_bad_frames && !is_one_of_two});
  waiting_.emplace(ticket->id, parcel);
  if (!up) return;
  dispatcher_.add(ticket->id, ticket->origin);
  dispatch();
}

void Host::dispatch() {
  const Instant now = world.now();
  while (const auto attempt = dispatcher_.start(*network_.listed(), waits_, now, world.random)) {
    check_may_call(attempt->server);
    const Parcel parcel = waiting_.at(attempt->ticket);
    deliver(*this, *network_.servers.at(attempt->server), network_, parcel,
            files_.read(parcel.manifest->files),
            std::bind_front(&Host::take_answer, this, *attempt, parcel));
  }
  for (const ServerWaits* waits : {&std::as_const(waits_), &dispatcher_.declined_waits()}) {
    for (const auto& [server, wait] : *waits) {
      const Duration left = wait.remaining(now);
      if (left > 0s && alarms_.insert(now + left).second) after(left, [this] { dispatch(); });
    }
  }
}

void Host::take_answer(const Dispatcher::Attempt& attempt, const Parcel& parcel,
                       const Delivery& answer) {
  const auto ending = Dispatcher::ending_of(answer);
  if (ending == Dispatcher::Ending::failed) {
    note_trouble(attempt.server, requested_wait(answer));
  } else if (ending == Dispatcher::Ending::settled) {
    check_drop(parcel, answer);
    if (const auto* receipt = std::get_if<Signed<Receipt>>(&answer))
      kept_.emplace(attempt.ticket, parcel).first->second.earlier_receipt = *receipt;
    waiting_.erase(attempt.ticket);
    note_success(attempt.server);
  }
  dispatcher_.finish(attempt, ending, world.now(), world.random, requested_wait(answer));
  dispatch();
}

void Host::check_drop(const Parcel& parcel, const Delivery& answer) {
  const Ticket& ticket = *parcel.ticket;
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&answer)) {
    const Server::Disk& disk = network_.servers.at((*receipt)->server)->disk;
    const auto held = disk.results.find(ticket.id);
    expect(network_.results.at(parcel.manifest.hash()).was_on_lost_disk ||
               (disk.known.contains(receipt->hash()) && held != disk.results.end() &&
                held->second.parcel.manifest.hash() == parcel.manifest.hash()),
           "{} has a receipt for ticket {}, which {} does not hold", name, ticket.id,
           (*receipt)->server);
    receipts.push_back(*receipt);
    ++world.tally["receipts"];
    return;
  }
  const Server& origin = *network_.servers.at(ticket.origin);
  const auto* refusal = std::get_if<Signed<Refusal>>(&answer);
  expect(refusal != nullptr && refusal->signer() == origin.key.public_key(),
         "{} drops the result of ticket {} without its origin's word", name, ticket.id);
  expect(!network_.results.at(parcel.manifest.hash()).is_honest ||
             origin.calendar() > ticket.issued_at + ticket.deadline,
         "the good and timely result of ticket {} is refused", ticket.id);
  ++world.tally["refusals"];
}

std::optional<TicketId> Host::find_good_result_kept() const {
  for (const auto& [id, kept] : kept_) {
    if (network_.results.at(kept.manifest.hash()).is_honest) return id;
  }
  return std::nullopt;
}

void Host::ask_about_kept() {
  for (const auto& [id, kept] : kept_) {
    if (!kept.earlier_receipt) continue;
    const std::string& signer = (*kept.earlier_receipt)->server;
    Server& server =
        *network_.servers.at(network_.servers.at(signer)->up ? signer : kept.ticket->origin);
    if (!server.up) continue;
    const auto serve = [&server, id](const Respond& respond) {
      const auto report = server.report_on(id);
      report ? respond(encode(*report)) : respond(RetryAfter{.reason = "it is catching up"});
    };
    world.call(*this, server, serve, [this, &server, kept](const Answer& answer) {
      if (const auto* body = std::get_if<std::string>(&answer))
        take_report(kept, server, decode<CopyReport>(*body));
    });
  }
  after(world.between<Duration>(2min, 10min), [this] { ask_about_kept(); });
}

void Host::take_report(const Parcel& kept, Server& from, const CopyReport& report) {
  const TicketId id = kept.ticket->id;
  const Truth& truth = network_.results.at(kept.manifest.hash());
  if (is_safe_to_drop(kept, report, *network_.listed())) {
    const auto holders = std::ranges::count_if(
        network_.servers, [&](const auto& each) { return each.second->disk.results.contains(id); });
    expect(!truth.is_honest || holders >= (truth.was_on_lost_disk ? 1 : 2),
           "{} drops its copy of ticket {}, which {} servers hold", name, id, holders);
    kept_.erase(id);
  } else if (must_offer_again(kept, report)) {
    to_send_again_[id] = &from;
    if (!is_sending_again_) send_next_again();
  }
}

void Host::send_next_again() {
  std::erase_if(to_send_again_, [&](const auto& each) { return !kept_.contains(each.first); });
  is_sending_again_ = !to_send_again_.empty();
  if (!is_sending_again_) return;
  const auto next = to_send_again_.extract(to_send_again_.begin());
  const Parcel kept = kept_.at(next.key());
  deliver(*this, *next.mapped(), network_, kept, files_.read(kept.manifest->files),
          [this, kept](const Delivery& answer) {
            if (std::holds_alternative<Signed<Receipt>>(answer))
              ++world.tally["results sent again"];
            if (std::holds_alternative<Signed<Refusal>>(answer)) {
              expect(!network_.results.at(kept.manifest.hash()).is_honest,
                     "ticket {} is refused when it is sent again", kept.ticket->id);
              kept_.erase(kept.ticket->id);
            }
            send_next_again();
          });
}

}  // namespace foldpost::sim
