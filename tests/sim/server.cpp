#include "tests/sim/server.hpp"

#include <ranges>

#include "common/records/trust.hpp"

namespace foldpost::sim {
namespace {

constexpr Duration kBusyCheck = 30s;
constexpr Duration kIdleCheck = 10min;

constexpr std::int64_t kRecordsInPage = 20;

struct Page {
  std::vector<Envelope> records;
  Time now;
  std::int64_t epoch = 0;
};

}  // namespace

DirectoryFile& Network::directory_file() {
  if (!directory) throw Error("the network has no directory yet");
  return *directory;
}

Server::Server(World& its_world, Network& network, const std::string& its_name)
    : Machine(its_world, its_name, its_name),
      network_(network),
      limits_{.requests_per_second = world.chance(0.5) ? 100 : 1,
              .transfers = world.between<std::int64_t>(1, 3)} {}

void Server::start() {
  peers_.clear();
  process_.reset();
  process_ = std::make_unique<Process>(Process::Parts{.machine = *this,
                                                      .directory = network_.directory_file(),
                                                      .limits = limits_,
                                                      .disk = disk.folder,
                                                      .folder = network_.scratch.path() / name,
                                                      .blobs = disk.blobs,
                                                      .workers = network_.workers,
                                                      .judge = *this});
  process_->router.add("POST", route::kTickets, &Server::post_ticket, this);
  for (const auto& [other, peer] : network_.servers) {
    if (other == name) continue;
    follow(*peer);
    if (network_.listed()->find(other)->is_collected_by(name)) forward_round(other);
  }
  validate();
}

void Server::after_news_on(Server& server, Duration longest, std::function<void()> action) {
  const std::int64_t number = ++server.waits_for_news_;
  const auto once = std::make_shared<std::function<void()>>(std::move(action));
  const auto run = [once, number, &server] {
    server.on_news_.erase(number);
    if (*once) std::exchange(*once, nullptr)();
  };
  server.on_news_[number] = [this, run, life = crashes] {
    if (crashes == life) after(world.between<Duration>(0s, kBusyCheck), run);
  };
  after(longest, run);
}

RecordSigner Server::signer(const std::string& origin) {
  return RecordSigner::of(process_->self, process_->peers.time_for(origin));
}

Task<> Server::wait_for_database() {
  const Duration longest = world.strikes("slow commits", 0.03) ? 3min : 100ms;
  return process_->sleep(world.between<Duration>(1ms, longest));
}

Task<std::optional<OfferReply>> Server::consider(Parcel parcel) {
  co_await wait_for_database();
  co_return consider_offer(*this, signer(parcel.ticket->origin), parcel);
}

Task<OfferReply> Server::conclude(Parcel parcel, std::optional<Fault> fault,
                                  BlobStore::Mark /*mark*/) {
  co_await wait_for_database();
  co_return conclude_offer(*this, signer(parcel.ticket->origin), parcel, fault);
}

bool Server::append(const Envelope& record) {
  const auto id = ticket_of(record);
  if (!id || !disk.known.insert(record.hash()).second) return false;
  disk.journal.push_back(record);
  disk.histories[*id].add(record);
  disk.to_review.insert(*id);
  for (const auto& [number, wake] : std::exchange(on_news_, {})) wake();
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
  expect(disk.epoch > 0, "{} has forgotten its ticket {}", name, ticket.id);
}

Server::Held& Server::add_result(const Parcel& parcel, const Signed<Receipt>& receipt) {
  const Ticket& ticket = *parcel.ticket;
  const Held held{
      .parcel = {.ticket = parcel.ticket, .manifest = parcel.manifest, .receipt = receipt},
      .accepted_at = signer(ticket.origin).now,
      .was_forwarded = parcel.receipt.has_value()};
  const auto [added, is_new] = disk.results.emplace(ticket.id, held);
  expect(is_new, "{} takes two results for ticket {}", name, ticket.id);
  for (const FileRef& file : parcel.manifest->files) {
    expect(disk.blobs.has(file.sha256) && sha256(disk.blobs.read({file})) == file.sha256,
           "{} signs for ticket {} without its {} file", name, ticket.id, file.name);
  }
  return added->second;
}

void Server::hold(const Parcel& parcel, const Signed<Receipt>& receipt) {
  const Ticket& ticket = *parcel.ticket;
  add_result(parcel, receipt);
  Truth& truth = network_.results.at(parcel.manifest.hash());
  if (!truth.first_accepted) truth.first_accepted = world.true_time();
  if (clock_error != network_.servers.at(ticket.origin)->clock_error) {
    const bool measured = process_->peers.time_at(ticket.origin).has_value();
    ++world.tally[measured ? "receipts timed by the origin's clock" : "receipts timed blindly"];
    truth.timed_by_measure = truth.timed_by_measure || measured;
    truth.timed_blindly = truth.timed_blindly || !measured;
  }
}

Task<Response> Server::post_ticket(Request& call) {
  process_->admission.pace(call);
  const auto request = (co_await process_->admission.read<RequestId>(call)).message;
  if (!disk.tickets_by_request.contains(request)) {
    const Ticket ticket{
        .id = TicketId::from_bytes(sha256(fmt::format("{} {} {}", name, disk.epoch, request))
                                       .bytes()
                                       .substr(0, TicketId::kSize)),
        .request = request,
        .origin = name,
        .unit = {.steps = 1000, .frame_steps = 100},
        .host = call.caller(),
        .name = "a volunteer",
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
  co_return json_response(disk.tickets_by_request[request]);
}

void Server::follow(Server& peer) {
  const auto serve = [&peer, cursors = disk.cursors](const Respond& respond) {
    const auto cursor = cursors.find({peer.name, peer.disk.epoch});
    const auto from = static_cast<std::int64_t>(cursor != cursors.end() ? cursor->second : 0);
    const auto news = peer.disk.journal | std::views::drop(from) | std::views::take(kRecordsInPage);
    respond(encode(Page{
        .records = {std::from_range, news}, .now = peer.calendar(), .epoch = peer.disk.epoch}));
  };
  world.call(*this, peer, serve, [this, &peer, asked_at = world.now()](const Answer& answer) {
    Peer& known = peers_[peer.name];
    if (const auto* failure = std::get_if<RetryAfter>(&answer)) {
      process_->peers.note_failure(peer.name, failure->reason, true);
      known.wait.fail(world.now(), world.random);
      after(known.wait.remaining(world.now()), [this, &peer] { follow(peer); });
      return;
    }
    const auto page = decode<Page>(std::get<std::string>(answer));
    known.wait.succeed();
    process_->peers.note_health(peer.name, {.now = page.now}, asked_at);
    process_->peers.note_page_taken(peer.name, {});
    for (const Envelope& record : page.records) {
      ++disk.cursors[{peer.name, page.epoch}];
      if (disk.known.contains(record.hash())) continue;
      const auto& ticket = disk.histories[ticket_of(record).value_or(TicketId())].ticket;
      check_record(record, ticket ? &ticket->record : nullptr, *network_.listed());
      append(record);
    }
    const bool is_at_end = std::ssize(page.records) < kRecordsInPage;
    if (is_at_end) disk.unread_peers.erase(peer.name);
    const bool has_news = disk.cursors[{peer.name, peer.disk.epoch}] < peer.disk.journal.size();
    after_news_on(peer, !is_at_end ? 0s : Duration(has_news ? kBusyCheck : kIdleCheck),
                  [this, &peer] { follow(peer); });
  });
}

void Server::forward_round(const std::string& origin) {
  const Time now = signer(origin).now;
  std::vector<Held*> round;
  for (Held& held : disk.results | std::views::values) {
    if (held.parcel.ticket->origin == origin && !held.settled &&
        (held.not_before <= now || held.not_before > now + 2h)) {
      round.push_back(&held);
    }
  }
  if (round.empty()) {
    after_news_on(*this, kIdleCheck, [this, origin] { forward_round(origin); });
    return;
  }
  std::ranges::stable_sort(
      round, {}, [](Held* held) { return std::max(held->accepted_at, held->not_before); });
  round.resize(std::min(std::ssize(round), peers_[origin].pace.round_size()));

  const auto answers = std::make_shared<std::map<std::size_t, Delivery>>();
  const auto finish = [=, this] {
    Peer& peer = peers_[origin];
    peer.pace.finish_round(*answers | std::views::values | std::ranges::to<std::vector>(),
                           world.now(), world.random);
    for (const auto& [each, answer] : *answers) {
      expect(!std::holds_alternative<Signed<Refusal>>(answer), "{} refuses a forward", origin);
      if (const auto* receipt = std::get_if<Signed<Receipt>>(&answer)) {
        append(receipt->envelope());
        round[each]->settled = true;
        ++world.tally["results forwarded"];
      } else if (peer.pace.should_put_off(std::get<RetryAfter>(answer),
                                          process_->peers.contact(origin).reachable)) {
        round[each]->not_before = signer(origin).now + ForwardPace::kPutOffFor;
      }
    }
    after(peer.pace.wait().remaining(world.now()), [this, origin] { forward_round(origin); });
  };
  for (std::size_t each = 0; each < round.size(); ++each) {
    const Parcel& parcel = round[each]->parcel;
    deliver(*this, *network_.servers.at(origin), network_, parcel,
            disk.blobs.read(parcel.manifest->files), [=](Delivery answer) {
              answers->emplace(each, std::move(answer));
              if (answers->size() == round.size()) finish();
            });
  }
}

void Server::validate() {
  for (auto& [id, held] : disk.results) {
    if (held.settled || held.parcel.ticket->origin != name || !disk.unread_peers.empty()) continue;
    const Hash& manifest = held.parcel.manifest.hash();
    held.settled = true;
    if (disk.histories[id].verdict_for(manifest) != nullptr) continue;
    const Outcome outcome =
        network_.results.at(manifest).has_bad_frames ? Outcome::invalid : Outcome::used;
    append(signer(name).judge(id, manifest, disk.histories[id], outcome, std::nullopt).envelope());
  }
  review();
  after_news_on(*this, disk.to_review.empty() ? kIdleCheck : 2min, [this] { validate(); });
}

}  // namespace foldpost::sim
