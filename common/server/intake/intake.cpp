#include "common/server/intake/intake.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/points.hpp"
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

RetryAfter retry_because(const std::string& server, const Fault& fault) {
  return {.reason = fmt::format("{} cannot accept it: {}", server, fault.reason),
          .only_this_result = true};
}

}  // namespace

Task<OfferReply> Intake::offer(Offer offer, PublicKey sender) {
  return receive(std::move(offer), sender, std::nullopt);
}

Task<OfferReply> Intake::upload(Hash manifest, std::int64_t offset, net::Request& request) {
  const PublicKey sender = request.caller();
  auto offer =
      co_await parts_.disk_workers.run([&] { return parts_.uploads.offer_of(manifest, sender); });
  if (!offer) throw net::HttpError(net::Status::not_found, "offer the result before uploading it");
  co_return co_await receive(*std::move(offer), sender,
                             Body{.offset = offset, .request = &request});
}

Task<OfferReply> Intake::receive(Offer offer, PublicKey sender, std::optional<Body> body) {
  const auto directory = parts_.directory.current();
  const auto parcel = authenticate(offer, sender, parts_.server, *directory);
  if (!parcel) co_return turn_away(offer, parcel.error());

  const auto answer =
      co_await parts_.database.transact([&](Transaction& tx) -> std::optional<OfferReply> {
        // A retired key may have been stolen, so it vouches only for tickets on record.
        if (!parcel->receipt && directory->find_active(parcel->ticket.signer()) == nullptr &&
            !Journal::contains(tx, parcel->ticket.hash())) {
          return turn_away(
              offer, {.code = FaultCode::bad_ticket,
                      .reason = "the ticket is signed by a retired key, and is not on record"});
        }
        // The origin may have died before its ticket reached anyone but the host.
        parts_.journal.append(tx, parcel->ticket.envelope());
        if (parcel->receipt) parts_.journal.append(tx, parcel->receipt->envelope());
        return answer_without_files(tx, *parcel, parts_.clock.now());
      });
  if (answer) co_return *answer;

  const auto upload =
      co_await parts_.disk_workers.run([&] { return parts_.uploads.hold(*parcel, sender); });
  if (!upload) co_return RetryAfter{.reason = "this result is being stored", .after = 1s};
  const auto stored = [&] { return parts_.disk_workers.run([&] { return upload->offset(); }); };
  const std::int64_t size = total_size(parcel->manifest->files);
  if (body && body->offset == co_await stored()) {
    if (body->request->body_size > size - body->offset) {
      throw net::HttpError(net::Status::too_large, "the body is longer than the manifest says");
    }
    co_await body->request->stream_body(parts_.disk_workers,
                                        [&](std::string_view bytes) { upload->append(bytes); });
  }
  if (const std::int64_t offset = co_await stored(); offset < size) {
    co_return SendFrom{.offset = offset};
  }
  co_return co_await finish(*parcel, *upload);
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
  const Time now = parts_.clock.now();
  const OfferReply reply = co_await parts_.database.transact([&](Transaction& tx) {
    // Another sender may have settled the ticket while these bytes were on their way.
    if (auto answer = answer_without_files(tx, parcel, now)) return *std::move(answer);
    return fault ? decline(tx, parcel, *fault) : accept(tx, parcel, now);
  });
  // After "retry" the bytes stay, so that the next offer costs the host no second upload.
  if (!std::holds_alternative<RetryAfter>(reply)) co_await workers.run([&] { upload.discard(); });
  co_return reply;
}

std::optional<OfferReply> Intake::answer_without_files(Transaction& tx, const Parcel& parcel,
                                                       Time now) {
  const TicketId& id = parcel.ticket->id;
  const Ruling ruling = rule_on(parcel, Journal::history(tx, id),
                                result_queue::held_manifest(tx, id), parts_.server, now);
  if (const auto* fault = std::get_if<Fault>(&ruling)) return decline(tx, parcel, *fault);
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&ruling)) return *receipt;
  if (const auto* refused = std::get_if<Signed<Refusal>>(&ruling)) return *refused;
  return std::nullopt;
}

OfferReply Intake::accept(Transaction& tx, const Parcel& parcel, Time now) {
  const TicketHistory history = Journal::history(tx, parcel.ticket->id);
  // A server that has lost a result's files may have got its own receipt back from its peers.
  const auto* own = history.receipt_by(parts_.server);
  auto receipt =
      own != nullptr && own->record.manifest == parcel.manifest.hash()
          ? Signed<Receipt>::verify(own->envelope)
          : Signed<Receipt>::sign(receipt_for(parcel, history, parts_.server, now), parts_.key);
  parts_.journal.append(tx, parcel.manifest.envelope());
  parts_.journal.append(tx, receipt.envelope());
  result_queue::add(tx, *parcel.ticket, receipt, now);
  tx.after_commit([this, parcel, receipt] {
    parts_.journal.grew().raise();
    spdlog::info("ticket {}: accepted {} from {}, for {}", receipt->ticket,
                 parcel.ticket->unit.describe(),
                 parcel.receipt ? (*parcel.receipt)->server : parcel.ticket->name,
                 count_of(receipt->points, "point"));
  });
  return receipt;
}

OfferReply Intake::decline(Transaction& tx, const Parcel& parcel, const Fault& fault) {
  const Ticket& ticket = *parcel.ticket;
  const Hash& manifest = parcel.manifest.hash();
  spdlog::warn("ticket {}: cannot accept {}: {}", ticket.id, ticket.unit.describe(), fault.reason);
  if (!may_refuse(ticket.origin, fault)) return retry_because(parts_.server, fault);

  const TicketHistory history = Journal::history(tx, ticket.id);
  const bool spends_ticket = fault.code == FaultCode::invalid && ticket.origin == parts_.server;
  if ((parcel.receipt || spends_ticket) && history.verdict_for(manifest) == nullptr) {
    const Verdict verdict{.ticket = ticket.id,
                          .manifest = manifest,
                          .judged_at = parts_.clock.now(),
                          .outcome = Outcome::invalid,
                          .reason = fault.reason};
    parts_.journal.append(tx, parcel.manifest.envelope());
    parts_.journal.append(tx, Signed<Verdict>::sign(verdict, parts_.key).envelope());
  }
  // A forward is never refused: the verdict undoes its credit, and the collector may let go.
  if (parcel.receipt) return *parcel.receipt;
  auto refused = refusal(ticket.id, manifest, fault);
  // Only the first, or a host could fill the journal by signing ever more manifests.
  if (history.refusals.empty()) parts_.journal.append(tx, refused.envelope());
  return refused;
}

OfferReply Intake::turn_away(const Offer& offer, const Fault& fault) const {
  const auto claimed = offer.ticket.peek<Ticket>();
  spdlog::warn("ticket {}: turned an offer away: {}", claimed.id, fault.reason);
  if (offer.receipt || !may_refuse(claimed.origin, fault)) {
    return retry_because(parts_.server, fault);
  }
  return refusal(claimed.id, offer.manifest.hash(), fault);
}

bool Intake::may_refuse(const std::string& origin, const Fault& fault) const {
  return fault.code != FaultCode::cannot_judge &&
         parts_.directory.current()->may_refuse(parts_.server, origin);
}

Signed<Refusal> Intake::refusal(const TicketId& ticket, const Hash& manifest,
                                const Fault& fault) const {
  return Signed<Refusal>::sign({.ticket = ticket,
                                .manifest = manifest,
                                .server = parts_.server,
                                .refused_at = parts_.clock.now(),
                                .code = std::string(name_of(fault.code)),
                                .reason = fault.reason},
                               parts_.key);
}

}  // namespace foldpost
