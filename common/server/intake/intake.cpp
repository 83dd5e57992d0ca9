#include "common/server/intake/intake.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/points.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"

namespace foldpost {
namespace {

/// So that a host's result never waits for its verdict behind a collector's whole backlog.
constexpr std::int64_t kMaxForwardsWaiting = 200;

}  // namespace

Clerk Intake::clerk(const std::string& origin) const {
  return {.server = parts_.server,
          .key = parts_.key,
          .directory = parts_.directory.current(),
          .now = parts_.peers.time_for(origin)};
}

Task<OfferReply> Intake::offer(Offer offer, net::Request& request) {
  return receive(std::move(offer), request, std::nullopt);
}

Task<OfferReply> Intake::upload(Hash manifest, std::int64_t offset, net::Request& request) {
  const PublicKey sender = request.caller();
  auto offer =
      co_await parts_.disk_workers.run([&] { return parts_.uploads.offer_of(manifest, sender); });
  if (!offer) throw net::HttpError(net::Status::not_found, "offer the result before uploading it");
  const std::int64_t size = total_size(offer->manifest.peek<Manifest>().files);
  const auto pass = co_await parts_.disk_workers.run(
      [&] { return parts_.gate.begin_upload(request, std::min(request.body_size, size)); });
  if (!pass) co_return pass.error();
  co_return co_await receive(*std::move(offer), request,
                             Body{.offset = offset, .pass = pass->get()});
}

Task<OfferReply> Intake::receive(Offer offer, net::Request& request, std::optional<Body> body) {
  const PublicKey sender = request.caller();
  const auto directory = parts_.directory.current();
  if (directory->find_active(parts_.key.public_key()) == nullptr) {
    co_return RetryAfter{.reason = "this server's key is retired"};
  }
  const auto parcel = authenticate(offer, sender, parts_.server, *directory);
  if (!parcel) co_return clerk(parts_.server).turn_away(offer, parcel.error());
  request.about = fmt::format("ticket {}: ", parcel->ticket->id);
  // The usual offer has nothing to write, and is ruled on again when its files are in.
  const auto is_usual = [&](Transaction& tx) {
    const TicketId& id = parcel->ticket->id;
    return std::holds_alternative<TakeFiles>(
        rule_on(*parcel, Journal::history(tx, id), result_queue::held_manifest(tx, id),
                parts_.server, clerk(parcel->ticket->origin).now));
  };
  bool is_on_record = false;
  if (!parcel->receipt) is_on_record = co_await parts_.database.read(is_usual);
  if (!is_on_record) {
    const auto answer = co_await parts_.database.transact(
        [&](Transaction& tx) { return register_offer(tx, *parcel); });
    if (answer) co_return *answer;
  }
  if (const auto retry = parts_.send_elsewhere(*parcel)) co_return *retry;

  net::Workers& workers = parts_.disk_workers;
  const std::int64_t size = total_size(parcel->manifest->files);
  if (!body) {
    const auto obstacle =
        co_await workers.run([&] { return parts_.gate.check_upload(request, size); });
    if (obstacle) co_return *obstacle;
  }
  const auto upload = co_await workers.run([&] { return parts_.uploads.hold(*parcel, sender); });
  if (!upload) co_return RetryAfter{.reason = "this result is being stored", .after = 1s};
  const auto stored = [&] { return workers.run([&] { return upload->offset(); }); };
  if (body && body->offset == co_await stored()) {
    if (request.body_size > size - body->offset) {
      throw net::HttpError(net::Status::too_large, "the body is longer than the manifest says");
    }
    co_await request.stream_body(workers, [&](std::string_view bytes) {
      upload->append(bytes);
      body->pass->note_moved(std::ssize(bytes));
    });
  }
  if (const std::int64_t offset = co_await stored(); offset < size) {
    co_return SendFrom{.offset = offset};
  }
  co_return co_await finish(*parcel, *upload);
}

std::optional<OfferReply> Intake::register_offer(Transaction& tx, const Parcel& parcel) {
  const Ticket& ticket = *parcel.ticket;
  const Clerk signer = clerk(ticket.origin);
  // A retired key may have been stolen, so it vouches only for tickets on record.
  if (!parcel.receipt && signer.directory->find_active(parcel.ticket.signer()) == nullptr &&
      !Journal::contains(tx, parcel.ticket.hash())) {
    const bool may_yet_come = std::ranges::any_of(signer.directory->servers, [&](const auto& peer) {
      return peer.name != parts_.server && !peer.retired() &&
             !parts_.peers.is_followed_to_end(peer.name);
    });
    return signer.turn_away(
        parcel.offer(), {.code = may_yet_come ? FaultCode::cannot_judge : FaultCode::bad_ticket,
                         .reason = "the ticket is signed by a retired key, and is not on record"});
  }
  // The origin may have died before its ticket reached anyone but the host.
  if (parts_.journal.append(tx, parcel.ticket.envelope()) && ticket.origin == parts_.server) {
    returned_tickets::add(tx, ticket, signer.now);
  }
  if (parcel.receipt) parts_.journal.append(tx, parcel.receipt->envelope());
  if (auto answer = answer_without_files(tx, parcel, signer)) return answer;
  if (parcel.receipt &&
      result_queue::count_forwards_waiting(tx, parts_.server) >= kMaxForwardsWaiting) {
    return RetryAfter{.reason = "the server is still checking earlier forwards", .after = 1s};
  }
  return std::nullopt;
}

Task<OfferReply> Intake::finish(const Parcel& parcel, Upload& upload) {
  net::Workers& workers = parts_.disk_workers;
  if (const auto damaged = co_await workers.run([&] { return upload.seal(); })) {
    co_await workers.run([&] { upload.restart(); });
    co_return SendFrom{
        .reason = fmt::format("the {} file does not match its hash in the manifest", *damaged)};
  }
  const auto fault = co_await workers.run([&]() -> std::optional<Fault> {
    if (!steps_count(parcel.ticket->unit, parcel.manifest->steps)) return std::nullopt;
    return inspect_state(parcel, upload.read(file_name::kState));
  });
  // Files before rows: a crash in between leaves an orphan file, never a receipt without data.
  if (!fault) co_await workers.run([&] { upload.commit_to(parts_.blobs); });
  const Clerk signer = clerk(parcel.ticket->origin);
  const OfferReply reply = co_await parts_.database.transact([&](Transaction& tx) -> OfferReply {
    // Another sender may have settled the ticket while these bytes were on their way.
    if (auto answer = answer_without_files(tx, parcel, signer)) return *std::move(answer);
    if (!fault) return accept(tx, parcel, signer);
    return carry_out(tx, signer.decline(parcel, Journal::history(tx, parcel.ticket->id), *fault));
  });
  // After "retry" the bytes stay, so that the next offer costs the host no second upload.
  if (!std::holds_alternative<RetryAfter>(reply)) co_await workers.run([&] { upload.discard(); });
  co_return reply;
}

std::optional<OfferReply> Intake::answer_without_files(Transaction& tx, const Parcel& parcel,
                                                       const Clerk& clerk) {
  const TicketId& id = parcel.ticket->id;
  return clerk
      .answer_without_files(parcel, Journal::history(tx, id), result_queue::held_manifest(tx, id))
      .transform([&](Decision decision) { return carry_out(tx, std::move(decision)); });
}

OfferReply Intake::accept(Transaction& tx, const Parcel& parcel, const Clerk& clerk) {
  if (!parts_.blobs.has_all(parcel.manifest->files)) {
    return RetryAfter{.reason = "clean-up took a file that this result shares", .after = 1s};
  }
  auto receipt = std::get<Signed<Receipt>>(
      carry_out(tx, clerk.accept(parcel, Journal::history(tx, parcel.ticket->id))));
  result_queue::add(tx, parcel, receipt, clerk.now);
  tx.after_commit([this, parcel, receipt] {
    parts_.journal.grew().raise();
    spdlog::info("ticket {}: accepted {} from {}, for {}", receipt->ticket,
                 parcel.ticket->unit.describe(),
                 parcel.receipt ? (*parcel.receipt)->server : parcel.ticket->name,
                 count_of(receipt->points, "point"));
  });
  return receipt;
}

OfferReply Intake::carry_out(Transaction& tx, Decision decision) {
  for (const Envelope& record : decision.records) parts_.journal.append(tx, record);
  return std::move(decision.reply);
}

}  // namespace foldpost
